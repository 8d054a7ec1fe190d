"""WordNet, Cilin and HowNet, each compiled once on a host and then kept with the collection."""

import zlib
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from ingest_plugins.lexicons.table import MOST_RELATED, Draft, Part, Relation, Table
from ingest_plugins.resources import Resources
from mappings.entries import digest_of, digest_of_bytes
from mappings.errors import NotReadyError
from mappings.progress import Progress

__all__ = [
    "CHINESE_LEXICONS",
    "MOST_RELATED",
    "Part",
    "Relation",
    "Table",
    "available_lexicons",
    "chinese_parts",
    "load_table",
    "packed_table",
]

CHINESE_LEXICONS = ("hownet", "cilin")
_TABLE_VERSION = 1


def available_lexicons(
    resources: Resources, progress: Progress, besides: Collection[str] = ()
) -> dict[str, str]:
    """The digest of each lexicon that this host has or can get, by name."""

    def digest(name: str, variant: str, read: Callable[[], Draft]) -> str:
        def compile_into(folder: Path) -> None:
            draft = read()
            progress.begin(f"Compiling {name}")
            table = draft.compile()
            found = digest_of_bytes(table)
            resources.compiled(f"lexicon-{found}", lambda into: _write(into, table))
            (folder / "digest").write_text(found)

        folder = resources.compiled(f"{name}-{digest_of(variant, _TABLE_VERSION)}", compile_into)
        return (folder / "digest").read_text()

    def wordnet() -> Draft:
        from ingest_plugins.lexicons.sources import read_wordnet

        progress.begin("Reading WordNet, once for this host")
        return read_wordnet(resources)

    def cilin() -> Draft:
        from ingest_plugins.lexicons.sources import read_cilin

        return read_cilin()

    def hownet() -> Draft:
        from ingest_plugins.lexicons.sources import read_hownet

        return read_hownet(Path(str(resources.hownet)))

    digests = {} if "cilin" in besides else {"cilin": digest("cilin", "", cilin)}
    if resources.hownet and "hownet" not in besides:
        digests["hownet"] = digest("hownet", str(resources.hownet.resolve()), hownet)
    if "wordnet" not in besides:
        try:
            digests["wordnet"] = digest("wordnet", "", wordnet)
        except NotReadyError as error:
            progress.note(f"Going without WordNet: {error}.")
    return digests


def load_table(digest: str, resources: Resources, fetch_packed: Callable[[], bytes]) -> Table:
    """A lexicon from this host's cache, which takes it from the collection if need be."""
    folder = resources.compiled(
        f"lexicon-{digest}", lambda into: _write(into, zlib.decompress(fetch_packed()))
    )
    return _table(folder)


def packed_table(digest: str, resources: Resources) -> bytes:
    """One of `available_lexicons`, as a collection keeps it."""
    folder = resources.cache / f"lexicon-{digest}"
    return (folder / "packed").read_bytes()


def chinese_parts(resources: Resources) -> Table:
    def compile_into(folder: Path) -> None:
        from ingest_plugins.lexicons.sources import read_jieba_parts

        (folder / "table").write_bytes(read_jieba_parts().compile())

    return _table(resources.compiled(f"jieba-parts-{_TABLE_VERSION}", compile_into))


def _write(folder: Path, table: bytes) -> None:
    (folder / "table").write_bytes(table)
    (folder / "packed").write_bytes(zlib.compress(table))


@cache
def _table(folder: Path) -> Table:
    return Table((folder / "table").read_bytes())
