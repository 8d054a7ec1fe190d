"""Results to standard output; progress and notes to standard error."""

import re
import sys
from typing import Any, ClassVar, Self

import orjson
import typer

from mappings.progress import Progress

# Stored text must not be able to move the cursor or retitle the terminal.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def printable(text: str, width: int | None = None) -> str:
    """On one line, and cut to a width if one is given."""
    text = _CONTROL.sub(" ", text)
    return text if width is None or len(text) <= width else f"{text[: width - 1]}…"


def show(text: str = "", **style: Any) -> None:
    """One line, styled as `typer.style` says if it goes to a terminal."""
    TerminalProgress.clear()
    typer.secho(printable(text), **style)


def show_json(value: object) -> None:
    TerminalProgress.clear()
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def tell(message: str) -> None:
    TerminalProgress.clear()
    typer.echo(printable(message), err=True)


class TerminalProgress(Progress):
    """One bar, for the current stage, if standard error is a terminal."""

    _bar: ClassVar[Any] = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    @classmethod
    def clear(cls) -> None:
        if cls._bar:
            cls._bar.stop()

    def begin(self, stage: str, total: int | None = None) -> None:
        if sys.stderr.isatty():
            import rich.console
            import rich.progress

            self.clear()
            console = rich.console.Console(stderr=True)
            bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
            bar.add_task(stage, total=total)
            bar.start()
            type(self)._bar = bar

    def advance(self, steps: int) -> None:
        if self._bar:
            self._bar.start()
            self._bar.advance(self._bar.task_ids[0], steps)

    def inform(self, message: str) -> None:
        tell(message)

    def note(self, message: str) -> None:
        tell(message)
