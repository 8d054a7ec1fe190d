"""Real processes to kill. They fork from one that has done the imports, to start quickly."""

import multiprocessing
import os
import signal
import sqlite3
import sys
import threading
from contextlib import contextmanager

from askalike import Collection
from indexer import generations, ingest
from indexer.attaching import sync
from indexer.stores.embedded import store
from tests.askalike.samples import Interrupting

KILLED = -signal.SIGKILL
PATIENCE = 300

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    ["askalike.collection", "datasketch", "gensim.models", "onnxruntime", "opensearchpy"]
)


@contextmanager
def started(work, collection, *arguments):
    """Runs `work(collection, pipe, *arguments)` elsewhere; gives the process and the pipe's end."""
    ours, theirs = _context.Pipe()
    place = collection.name, collection.settings.store
    process = _context.Process(target=_run, args=[work, place, theirs, *arguments])
    process.start()
    theirs.close()
    try:
        yield process, ours
    finally:
        process.kill()
        process.join()


def finished(work, collection, *arguments):
    """The exit code, and all that the work sent."""
    with started(work, collection, *arguments) as (process, pipe):
        sent = received(pipe)
        process.join(PATIENCE)
        return process.exitcode, sent


def received(pipe):
    sent = []
    try:
        while pipe.poll(PATIENCE):
            sent.append(pipe.recv())
    except EOFError:
        return sent
    raise TimeoutError


def call(collection, pipe, method, options):
    getattr(collection, method)(*options.pop("arguments", ()), **options)


def call_until(collection, pipe, stage, steps, method, options):
    """Says when a stage has done some steps, and waits there to be killed."""
    collection.progress = Interrupting(stage, after=steps, then=lambda: (pipe.send(0), pipe.recv()))
    call(collection, pipe, method, options)


def kill_at(stage, steps, collection, method, **options):
    with started(call_until, collection, stage, steps, method, options) as (process, pipe):
        assert pipe.poll(PATIENCE)
        pipe.recv()
    assert process.exitcode == KILLED


def call_and_die(collection, pipe, step, delay, method, options):
    """Dies `delay` seconds after a step, or else sends how many steps there were.

    A step is the start or end of a write to SQLite, or a change to another file of the store.
    """
    steps, killer = [], threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL])

    def count():
        steps.append(None)
        if len(steps) == step:
            killer.start() if delay else killer.run()

    def on_event(event, details):
        is_change = event in ("open", "os.rename", "os.mkdir", "shutil.rmtree")
        if is_change and str(details[0]).startswith(collection.settings.store):
            count()

    def on_connect(*arguments, connect=sqlite3.connect, **keywords):
        connection, writing = connect(*arguments, **keywords), []

        def on_statement(statement):
            if statement == "BEGIN IMMEDIATE":
                writing.append(count())
            elif statement == "COMMIT" and writing:
                writing.clear()
                count()

        connection.set_trace_callback(on_statement)
        return connection

    sys.addaudithook(on_event)
    sqlite3.connect = on_connect
    call(collection, pipe, method, options)
    if step:
        killer.run()
    pipe.send(len(steps))


def _run(work, place, pipe, *arguments):
    # So that a small collection takes as many steps as a large one.
    ingest.BATCH_PHRASINGS = generations.BATCH_PHRASINGS = sync.WINDOW = 10
    store._SNAPSHOT_CHANGES = 10
    name, location = place
    with Collection(name, store=location) as collection:
        work(collection, pipe, *arguments)
