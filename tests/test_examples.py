"""The manual's examples, run as written but for the addresses of the servers."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cohere
import httpx
import openai
import pytest
from typer.main import get_command

from askalike import Collection
from askalike.cli import app, main
from ingest_plugins.analysis import Analysis
from tests.askalike.help_centre import rows, saved
from tests.service.running import served, until

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{it.name}" for it in ROOT.glob("docs/*.md"))]
ENGINE, SERVICE = "http://localhost:9200", "localhost:8000"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def lines(block):
    return [shlex.split(it, comments=True) for it in block.replace("\\\n", "").splitlines()]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """What the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "faq.csv", [row | {"product": "cards"} for row in rows()])
    saved(tmp_path / "pairs.csv", [{"a": "Where is my card?", "b": "Where's my card?"}])
    saved(tmp_path / "queries.csv", [{"query": "forgot my password", "expected": "reset"}])
    for name in ("questions.txt", "last-month.txt"):
        (tmp_path / name).write_text("do you sell gift vouchers\ncan I buy a gift voucher\n")
    return tmp_path


@pytest.fixture
def shell(folder, monkeypatch, capsys):
    """Runs a block's exports and its commands but `serve`, and returns what they printed."""

    def run(block):
        for program, *arguments in lines(block):
            if program == "export":
                for setting in arguments:
                    monkeypatch.setenv(*setting.split("=", 1))
            elif program == "askalike" and arguments != ["serve"]:
                monkeypatch.setattr(sys, "argv", [program, *arguments])
                with pytest.raises(SystemExit, match=r"^0$"):
                    main()
        return capsys.readouterr().out

    return run


def test_every_command_in_the_manual_parses():
    commands = get_command(app).commands
    written = (line for page in PAGES for block in blocks(page, "sh") for line in lines(block))
    found = [line[line.index("askalike") + 1 :] for line in written if "askalike" in line[:2]]
    assert len(found) > 30
    for name, *arguments in found:
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "4012 against 4021"),
        ("docs/searching.md", "Open Settings, then Security."),
        ("docs/duplicates.md", "Could I get a refund?"),
        ("docs/clusters.md", "refund"),
        ("docs/gaps.md", "gift voucher"),
    ],
)
def test_the_commands_run(page, printed, shell):
    posts = {"1042": "Can I get a refund?", "2210": "Could I get a refund?"}
    for name in ("default", "archive", "forum"):
        with Collection(name) as collection:
            collection.add({"id": id, "question": text} for id, text in posts.items())
    assert printed in "".join(map(shell, blocks(page, "sh")))


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "Open Settings."),
        ("docs/searching.md", "Open Settings."),
        ("docs/entries.md", ""),
    ],
)
def test_the_python_example_runs(page, printed, folder, capsys):
    (example,) = blocks(page, "python")
    exec(example, {})
    assert printed in capsys.readouterr().out
    assert (folder / ".askalike" / "help").is_dir()


def test_the_evaluation_runs(folder):
    names = {}
    exec(*blocks("README.md", "python"), names)
    exec(*blocks("docs/evaluation.md", "python"), names)
    assert names["result"].accuracy == 1


def test_the_plugin_runs():
    names = {}
    exec(*blocks("docs/architecture.md", "python"), names)
    texts = [Analysis("See #12", ()), Analysis("No ticket", ())]
    assert names["TicketNumbers"](None, None).values(texts) == [{"tickets": ("#12",)}, {}]


def test_the_examples_on_an_engine_run(shell, opensearch_url, collection_name):
    def adapted(page, language):
        block = blocks(page, language)[0].replace(ENGINE, opensearch_url)
        return re.sub(r"\b(help|forum|posts)\b(?!\.| =)", rf"{collection_name}-\1", block)

    shell(adapted("docs/engines.md", "sh"))
    with Collection(f"{collection_name}-help", store=opensearch_url) as faq:
        assert faq.status().entries == len(rows())
        faq.destroy()
        shell(f"askalike index faq.csv -c {faq.name}\n{adapted('docs/backup.md', 'sh')}")
        assert faq.status().entries == len(rows())

    post = {"title": "Printer is missing", "text": "Since the update."}
    document = {"post": post, "tags": ["hardware"], "status": "published"}
    httpx.put(f"{opensearch_url}/{collection_name}-posts/_doc/1?refresh", json=document)
    assert post["title"] in shell(adapted("docs/attach.md", "sh"))
    names = {"Collection": Collection}
    exec(adapted("docs/attach.md", "python"), names)
    assert names["forum"].get("1").body == post["text"]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_examples_on_the_service_run(folder):
    with served("--workers", "1", store=folder / "store") as service:

        def adapted(language):
            address = service.url.removeprefix("http://")
            return [it.replace(SERVICE, address) for it in blocks("docs/http.md", language)]

        calls = [line for block in adapted("sh") for line in lines(block) if line[0] == "curl"]
        replies = [subprocess.check_output([*it, "--fail", "--silent"], text=True) for it in calls]
        assert "Open Settings, then Security." in replies[1]
        with Collection("help", store=folder / "store") as faq:
            until(lambda: faq.get("password"))

        engine, models = adapted("python")
        names = {"cohere": cohere, "openai": openai, "key": "any", "q": "refund", "texts": ["Help"]}
        exec(engine + models, names)
        assert names["reply"]["hits"]["hits"][0]["_id"] == "password"
