"""The one table that every race adds its rows to."""

from collections.abc import Mapping

from benchmarks.datasets import print_header, print_row

OURS = "askalike"
PEERS = ("usual", "tuned", "semhash")


def begin() -> None:
    print_header("Work", OURS, "Usual stack", "Tuned stack", "semhash", "")


def report(
    work: str, figures: Mapping[str, float], note: str = "", *, lower_is_better: bool = False
) -> None:
    """In brackets is askalike's advantage."""
    own, power = figures[OURS], -1 if lower_is_better else 1
    cells = (
        f"{figures[it]:,.1f} ({(own / figures[it]) ** power:.2f}×)" if it in figures else ""
        for it in PEERS
    )
    print_row(work, f"{own:,.1f}", *cells, note)


def listed(what: str, figures: Mapping[str, object]) -> str:
    return f"{what}: " + ", ".join(f"{name} {it}" for name, it in figures.items())
