"""Small collections, made of questions that differ clearly, and a check that one is whole."""

from itertools import product

from askalike import Progress
from indexer.catalog import Catalog
from indexer.stores import open_store
from ingest_plugins.encoder import Encoder
from mappings.store import Match

_ACTIONS = ["reset", "cancel", "renew", "print", "share", "delete", "find", "export", "pay", "hide"]
_THINGS = "password invoice ticket calendar parcel licence photo contract voucher profile".split()
_QUESTIONS = [f"How do I {action} my {thing}" for action, thing in product(_ACTIONS, _THINGS)]


def question(number):
    turn, place = divmod(number, len(_QUESTIONS))
    return _QUESTIONS[place] + (f" in room {turn}?" if turn else "?")


def entries(count):
    return [{"id": f"e{number}", "question": question(number)} for number in range(count)]


def questions_of(collection):
    return {entry.id: entry.question for entry in collection.entries()}


def nearest(collection, query):
    """The id of the entry nearest by vector, in a list; whatever the second stage makes of it."""
    hits = collection.search(query, top=10, explain=True).hits
    return [hit.id for hit in hits if hit.explanation.sources.get("embedding") == 1]


def assert_whole(collection):
    """Every entry has its documents in the generation in use, and no other entry can be found."""
    settings = collection.settings
    store = open_store(settings.connection, collection.name)
    active = Catalog(collection.name, store, settings.resources).read().manifest.active.name
    live = {Match.of(record) for record in store.scan_records() if record.entry}
    store.refresh()
    (retrievable,) = store.retrieve(active, [None], [], 10_000).rankings
    assert set(store.resolve(active, retrievable)) == live
    store.close()


def watch_encoding(monkeypatch):
    """A list that gathers each question as it is encoded."""
    texts, encode = [], Encoder.encode

    def watched(self, batch):
        texts.extend(text for text in batch if " " in text)  # Topics encode single words.
        return encode(self, batch)

    monkeypatch.setattr(Encoder, "encode", watched)
    return texts


class StoppedError(Exception):
    pass


class Interrupting(Progress):
    """Calls `then` once, as a stage has done some steps. By default that stops the work."""

    def __init__(self, stage, *, after=0, then=None):
        self._stage, self._left, self._then, self._is_on = stage, after, then, False

    def begin(self, stage, total=None):
        self._is_on = stage == self._stage
        self.advance(0)

    def advance(self, steps):
        self._left -= steps if self._is_on else 0
        if self._is_on and self._left <= 0:
            self._stage, self._is_on = None, False
            if not self._then:
                raise StoppedError
            self._then()
