"""`askalike demo`."""

import tempfile
from pathlib import Path

import typer

from askalike.cli.compare import show_comparison
from askalike.cli.duplicates import show_group
from askalike.cli.options import open_collection
from askalike.cli.output import TerminalProgress, show
from askalike.cli.search import show_result

app = typer.Typer()

FAQ = Path(__file__).parent.with_name("demo.jsonl")

_QUERIES = (
    "I can't remember my pasword",
    "you took the money two times for one trip",
    "押金什么时候能退回来",
    "我忘记密码了",
    "How long should I boil an egg?",
)
_PAIRS = (
    ("How do I turn off auto-renewal?", "How can I disable auto-renewal?"),
    ("How do I enable auto-renewal?", "How do I disable auto-renewal?"),
    ("Why do I get error 4012?", "Why do I get error 4021?"),
)


@app.command()
def demo() -> None:
    """Index a small bilingual FAQ in a temporary store, and put some questions to it."""
    with (
        tempfile.TemporaryDirectory() as store,
        TerminalProgress() as progress,
        open_collection("demo", store, progress) as faq,
    ):
        report = faq.index(FAQ)
        _heading(f"Searching the {report.added} entries of a bike-sharing FAQ")
        for result in faq.search_many(_QUERIES, top=2):
            show_result(result)
        _heading("Telling duplicates from look-alikes")
        for comparison in faq.compare_many(_PAIRS):
            show_comparison(comparison)
        _heading("Finding the FAQ's own duplicates")
        for group in faq.duplicates():
            show_group(group)
        _heading("Now your own: askalike index FILE, then askalike search QUESTION")


def _heading(title: str) -> None:
    show()
    show(f"== {title} ==", fg="blue", bold=True)
    show()
