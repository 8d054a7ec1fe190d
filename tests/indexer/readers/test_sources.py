import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

from indexer.readers import inputs, read_entries
from mappings import limits
from mappings.errors import InputError, LimitError
from tests.indexer.readers.files import answered, file, read

LINE = b'{"question": "Why?", "answer": "So"}\n'


def test_a_folder_gives_its_readable_files_and_names_the_rest(tmp_path, caplog):
    names = ["b.CSV", "a/z.jsonl.gz", "docs", ".git/x.txt", "~$b.xlsx", "README.md", "logo.png"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [input.name for input in inputs([tmp_path])] == ["a/z.jsonl.gz", "b.CSV", "docs"]
    assert "README.md, logo.png" in caplog.text
    assert [input.name for input in inputs([tmp_path / "a/z.jsonl.gz"])] == ["z.jsonl.gz"]


def test_a_missing_file_or_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        inputs([tmp_path / "gone.csv"])
    with pytest.raises(InputError, match="holds no file"):
        inputs([tmp_path])


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINE * 2))))
    [input] = inputs(["-"])
    first, second = read_entries(input), read_entries(input)
    assert [row.place for row in first.rows] == ["stdin, line 1", "stdin, line 2"]
    assert len(list(second.rows)) == 2


def test_gzip_is_unpacked_and_one_cut_short_is_refused_before_any_row():
    packed = gzip.compress(LINE * 3)
    assert answered("faq.jsonl.gz", packed) == [("Why?", "So")] * 3
    with pytest.raises(InputError, match="incomplete gzip"):
        read_entries(file("faq.jsonl.gz", packed[:-9]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("faq.pdf", b"%PDF-1.7\nWhy?"),
        ("faq.html", b"<!DOCTYPE html>\n<p>Why?</p>"),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10" + bytes(range(256))),
    ],
    ids=["pdf", "html", "png"],
)
def test_other_kinds_of_file_are_not_read_as_questions(name, content):
    with pytest.raises(InputError, match=name):
        read(name, content)


def test_archives_that_expand_far_more_than_text_are_refused():
    blanks = b" " * (limits.EXPANSION_FREE_BYTES + 1)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", blanks)
    for name, content in [("faq.gz", gzip.compress(blanks)), ("faq.xlsx", zipped.getvalue())]:
        with pytest.raises(LimitError, match="expands past"):
            read(name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("FILE_BYTES", "faq.jsonl", LINE),
        ("DOCUMENT_BYTES", "faq.json", LINE),
        ("LINE_CHARACTERS", "faq.txt", "Why is this so long?"),
        ("COLUMNS", "faq.csv", "q,a" + ",x" * 10),
    ],
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(LimitError, match=name):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [("f.csv", b"q,a\n", b"Why?,%s\n"), ("f.jsonl", b"", b'{"q":"%s"}\n'), ("f.txt", b"", b"%s\n")],
)
def test_files_of_lines_are_read_in_flat_memory(name, head, line):
    def peak(count):
        input = file(name, head + line % (b"x" * 500) * count)
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_entries(input).rows) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4_000) < 1.5 * peak(1_100)


def test_importing_the_readers_loads_no_formats_library():
    libraries = ["yaml", "markdown_it", "python_calamine", "charset_normalizer", "xlsxwriter"]
    code = f"import sys, indexer.writers; print([m for m in {libraries} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
