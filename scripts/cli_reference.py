"""Writes docs/cli.md from the commands' own help: `python -m scripts.cli_reference`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from askalike.cli import app

PAGE = Path(__file__).parents[1] / "docs" / "cli.md"

_OPENING = """# The command line

Results go to standard output, and progress and notes to standard error. A mistake gets one line and
a non-zero exit. `python -m scripts.cli_reference` makes this page from the commands' own help.
"""
_EVERYWHERE = {"store", "collection"}


def reference() -> str:
    commands = get_command(app).commands  # type: ignore[attr-defined]
    options = {name: {it.name: it for it in own.params} for name, own in commands.items()}
    reading = options["index"].keys() & options["evaluate"].keys() - _EVERYWHERE - {"as_json"}

    def of_index(names: Iterable[str]) -> Iterator[str]:
        return _table(it for name, it in options["index"].items() if name in names)

    lines = [_OPENING, "## Options of every command\n", *of_index(_EVERYWHERE)]
    lines += ["## Options for reading files\n", *of_index(reading)]
    for name, command in commands.items():
        reads = reading <= options[name].keys()
        shared = _EVERYWHERE | (reading if reads else set())
        lines += [f"## askalike {name}\n", f"{command.help}\n"]
        lines += _table(it for it in command.params if it.name not in shared)
        lines += ["And the [options for reading files](#options-for-reading-files).\n"] * reads
    return "\n".join(lines)


def _table(parameters: Iterable[Any]) -> Iterator[str]:
    if rows := [f"| `{_usage(it)}` | {_help(it)} |" for it in parameters]:
        yield "\n".join(["| Argument | Meaning |", "| --- | --- |", *rows, ""])


def _usage(parameter: Any) -> str:
    value = (parameter.metavar or parameter.name.upper()).replace("|", "\\|")
    if parameter.param_type_name == "argument":
        return str(value)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _help(parameter: Any) -> str:
    is_told = parameter.default is not None and not isinstance(parameter.default, bool)
    text = f"{parameter.help or ''} {f'[default: {parameter.default}]' * is_told}"
    return " ".join(text.split())


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
