"""Each feature as each interface offers it. A method does the work on one input."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from askalike import Collection
from benchmarks.features.inputs import QUERIES, RERANKED, Input, as_lines
from benchmarks.processes import ASKALIKE, command

SOURCE_INDEX = "features-source"


class Interface:
    def __init__(self, name: str, store: str, given: Input, folder: Path) -> None:
        self.name, self.store, self.given, self._folder = name, store, given, folder

    def file(self, name: str, rows: Any) -> Path:
        (path := self._folder / f"{name}.jsonl").write_bytes(as_lines(rows))
        return path

    def index(self) -> None:
        raise NotImplementedError

    def index_again(self) -> None:
        self.index()


class Library(Interface):
    """One process for all inputs, so the first of each language pays for loading its models."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.collection = Collection(self.name, store=self.store)

    def index(self) -> None:
        self.collection.index(self.file("entries", self.given.entries))

    def attach(self) -> None:
        with _other(self) as other:
            other.attach(SOURCE_INDEX, field="question", metadata="shelf", **_body(self.given))

    def search(self, **options: Any) -> None:
        for query in self.given.queries:
            self.collection.search(query, **options)

    def filtered_search(self) -> None:
        self.search(filter={"shelf": 3})

    def compare(self) -> None:
        for pair in self.given.pairs[:QUERIES]:
            self.collection.compare(pair["a"], pair["b"])

    def duplicates(self) -> None:
        self.collection.duplicates()

    def cluster(self) -> None:
        self.collection.cluster()

    def gaps(self) -> None:
        self.collection.gaps(self.given.unanswered)

    def export(self) -> None:
        list(self.collection.entries())

    def train(self) -> None:
        self.collection.train(self.file("pairs", self.given.pairs))


class CommandLine(Interface):
    """Each command is a new process. The searches are one command, as are the comparisons."""

    def index(self) -> None:
        self._run("index", self.file("entries", self.given.entries))

    def attach(self) -> None:
        body = [it for value in _body(self.given).values() for it in ("--body", value)]
        with _other(self) as other:
            fields = "--field", "question", "--metadata", "shelf", *body
            self._run("attach", SOURCE_INDEX, *fields, "-c", other.name)

    def search(self, *options: str) -> None:
        self._run("search", "--queries", self.file("queries", self.given.queries), *options)

    def filtered_search(self) -> None:
        self.search("--filter", "shelf=3")

    def compare(self) -> None:
        self._run("compare", "--pairs", self.file("pairs", self.given.pairs[:QUERIES]))

    def duplicates(self) -> None:
        self._run("duplicates")

    def cluster(self) -> None:
        self._run("cluster")

    def gaps(self) -> None:
        self._run("gaps", "--queries", self.file("queries", self.given.unanswered))

    def export(self) -> None:
        self._run("export")

    def train(self) -> None:
        self._run("train", "--pairs", self.file("pairs", self.given.pairs))

    def _run(self, *arguments: object) -> None:
        command([*ASKALIKE, "--store", self.store, "-c", self.name, *arguments])


class Jobs(Interface):
    """From the request until the job is done, wherever the service has it run."""

    def __init__(self, *arguments: Any, client: httpx.Client) -> None:
        super().__init__(*arguments)
        self.client, self.path = client, f"/v1/collections/{self.name}"

    def index(self) -> None:
        self._finish("index?filename=entries.jsonl", content=as_lines(self.given.entries))

    def duplicates(self) -> None:
        self._finish("duplicates")

    def cluster(self) -> None:
        self._finish("clusters")

    def gaps(self) -> None:
        self._finish("gaps", json={"queries": self.given.unanswered})

    def _finish(self, route: str, **request: Any) -> None:
        accepted = self.client.post(f"{self.path}/{route}", **request).raise_for_status()
        while (job := self.client.get(accepted.headers["location"]).json())["state"] != "done":
            if job["state"] == "failed":
                raise RuntimeError(job["error"])
            time.sleep(0.05)


class Http(Jobs):
    """One client, one request at a time."""

    def search(self, **options: Any) -> None:
        for query in self.given.queries:
            self._post(f"{self.path}/search", query=query, **options)

    def filtered_search(self) -> None:
        self.search(filter={"shelf": 3})

    def compare(self) -> None:
        for pair in self.given.pairs[:QUERIES]:
            self._post(f"{self.path}/compare", a=pair["a"], b=pair["b"])

    def rerank(self) -> None:
        """Five requests, each with documents that are new to the service."""
        texts = [it.get("body", it["question"]) for it in self.given.entries]
        for number, query in enumerate(self.given.queries[:5]):
            documents = texts[number * RERANKED :][:RERANKED]
            self._post("/v2/rerank", model="any", query=query, documents=documents)

    def export(self) -> None:
        self.client.get(f"{self.path}/export").raise_for_status()

    def _post(self, path: str, **body: Any) -> None:
        self.client.post(path, json=body).raise_for_status()


def _body(given: Input) -> dict[str, Any]:
    return {"body": "body"} if "body" in given.entries[0] else {}


@contextmanager
def _other(interface: Interface) -> Iterator[Collection]:
    with Collection(f"{interface.name}-attached", store=interface.store) as other:
        yield other
        other.destroy()
