"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from askalike.cli.output import TerminalProgress

if TYPE_CHECKING:
    from askalike import Collection

Command = Callable[..., None]

StoreLocation = Annotated[
    str | None,
    typer.Option(
        "--store", metavar="FOLDER|URL", help="Where collections are kept.  [default: .askalike]"
    ),
]
CollectionName = Annotated[
    str | None, typer.Option("--collection", "-c", metavar="NAME", help="[default: default]")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Encoder = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A sentence-transformers model on the hub, or a folder."),
]


def _text(metavar: str, help: str) -> Any:
    return Annotated[str | None, typer.Option(metavar=metavar, help=help)]


_COLUMN = "By name, or by number from 1."
_FILE_OPTIONS = {
    "format": _text("NAME", "csv, tsv, xlsx, json, jsonl, yaml, markdown or text."),
    "encoding": _text("NAME", "Such as gbk or cp1252, where it cannot be told."),
    "delimiter": _text("CHARACTER", "Between the cells of a CSV file."),
    "sheet": _text("NAME", "Of a workbook."),
    "header": Annotated[bool | None, typer.Option(help="Whether the first row names the columns.")],
    "question_column": _text("COLUMN", _COLUMN),
    "answer_column": _text("COLUMN", _COLUMN),
    "body_column": _text("COLUMN", _COLUMN),
    "id_column": _text("COLUMN", _COLUMN),
    "accept_access_lists": Annotated[
        bool | None,
        typer.Option("--accept-access-lists", help="Index rows that have one as public."),
    ],
}


def on_collection(command: Command) -> Command:
    """Gives a command `--store` and `--collection`, and opens its `collection` from them."""

    def run(store: str | None, collection: str | None, **arguments: Any) -> None:
        with TerminalProgress() as progress, open_collection(collection, store, progress) as opened:
            command(collection=opened, **arguments)

    return _expanded(
        command, run, "collection", {"store": StoreLocation, "collection": CollectionName}
    )


def reads_files(command: Command) -> Command:
    """Gives a command the options that settle how a file is read, as its `options`."""

    def run(**arguments: Any) -> None:
        from indexer.readers import ReadOptions

        given = {
            name: value for name in _FILE_OPTIONS if (value := arguments.pop(name)) is not None
        }
        command(options=ReadOptions(**given), **arguments)

    return _expanded(command, run, "options", _FILE_OPTIONS)


def open_collection(
    name: str | None, store: str | None, progress: TerminalProgress, **settings: Any
) -> "Collection":
    from askalike import Collection

    return Collection(name, store=store, progress=progress, **settings)


def _expanded(command: Command, run: Command, replaced: str, added: dict[str, Any]) -> Command:
    """Typer reads a command's options from its signature."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command).parameters.values()
    parameters = [it.replace(kind=keyword) for it in own if it.name != replaced]
    parameters += [
        inspect.Parameter(name, keyword, default=None, annotation=it) for name, it in added.items()
    ]
    functools.update_wrapper(run, command, assigned=("__name__", "__doc__"))
    del run.__dict__["__wrapped__"]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {it.name: it.annotation for it in parameters}
    return run
