import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from askalike import Collection, NotReadyError
from askalike.cli import app
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL
from tests.askalike.samples import entries

# Any use of the network ends the process, so that no library can catch the error and go on.
_OFFLINE_HOST = """
import json, os, sys

def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, details, file=sys.stderr, flush=True)
        os._exit(3)

sys.addaudithook(watch)
from askalike import Collection, NotReadyError
"""
_WORK = """
rows = json.loads(sys.argv[1])
pairs = [("Can I pay by card?",) * 2, ("怎么修改密码",) * 2]
assert all(it.duplicate for it in Collection().compare_many(pairs))
english, both = Collection("english"), Collection("both")
english.add(rows)
english.rebuild()
assert english.search("print my ticket").hits and english.search("ticket 怎么 打印 退款").hits
both.add([{"id": "en", "question": "Can dogs go by train?"}, {"id": "zh", "question": "修改密码"}])
for query, entry_id in {"狗可以坐火车吗": "en", "change my password": "zh"}.items():
    hits = both.search(query, explain=True).hits
    assert [it.id for it in hits if it.explanation.sources["embedding"] == 1] == [entry_id]
print(json.dumps(both.status().lexicons))
"""
_WITH_NOTHING = """
for encoder in (None, "someone/other-encoder"):
    try:
        Collection(encoder=encoder).compare("Can I pay by card?", "Do you take cards?")
    except NotReadyError as error:
        print(error)
"""


def _run_offline(script, cache, home, *arguments):
    settings = {"ASKALIKE_OFFLINE": "1", "ASKALIKE_CACHE": str(cache)}
    done = subprocess.run(
        [sys.executable, "-c", _OFFLINE_HOST + script, *arguments],
        env=settings | {"HOME": str(home), "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"},
        cwd=home,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def _files(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Starts with links to the encoders and lexicons of this host, which are slow to make."""
    folder = tmp_path_factory.mktemp("download")
    cache = Collection(store=folder / "none").download().folder
    for pattern in ("encoder-*", "wordnet-*", "cilin-*", "lexicon-*"):
        for made in (it for it in Path(cache).glob(pattern) if it.is_dir()):
            shutil.copytree(made, folder / made.name, copy_function=os.symlink)
    command = ["download", str(folder), "--json", "--store", str(folder / "none")]
    assert json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout) == {
        "folder": str(folder),
        "encoders": [ENGLISH.name, MULTILINGUAL.name],
        "lexicons": ["cilin", "wordnet"],
    }
    return folder


def test_a_host_with_only_the_folder_works_in_both_languages_and_leaves_it_alone(folder, tmp_path):
    before = _files(folder)
    done = _run_offline(_WORK, folder, tmp_path, json.dumps(entries(25)))
    assert (json.loads(done.stdout), done.stderr) == (["cilin", "wordnet"], "")
    assert _files(folder) == before


def test_another_user_can_read_all_of_the_folder(folder):
    assert [it for it in folder.rglob("*") if not it.stat().st_mode & stat.S_IROTH] == []


def test_an_offline_host_that_lacks_things_says_so_and_opens_no_connection(folder, tmp_path):
    for made in (it for it in folder.glob("cilin-*") if it.is_dir()):
        shutil.copytree(made, tmp_path / "cache" / made.name)
    messages = _run_offline(_WITH_NOTHING, tmp_path / "cache", tmp_path).stdout.splitlines()
    assert ["offline" in it and "askalike download" in it for it in messages] == [True, True]


def test_a_lexicon_that_only_the_collection_has_is_gathered_too(folder, tmp_path):
    hownet = tmp_path / "hownet"
    hownet.mkdir()
    (hownet / "sememes.txt").write_text("0 entity|实体 0\n1 money|货币 0\n")
    (hownet / "glossary.txt").write_text("退款/N/money|货币\n")
    caches = [shutil.copytree(folder, tmp_path / it, copy_function=os.symlink) for it in "ab"]
    Collection(store=tmp_path, cache=caches[0], hownet=hownet, encoder="english").add(entries(1))
    assert "hownet" in Collection(store=tmp_path).download(caches[1]).lexicons
    tables = [{it.name for it in cache.glob("lexicon-*")} for cache in caches]
    assert tables[0] == tables[1]


def test_download_itself_stays_offline_when_told(tmp_path):
    with pytest.raises(NotReadyError, match="offline"):
        Collection(store=tmp_path, offline=True).download(tmp_path, encoders=["someone/other"])
