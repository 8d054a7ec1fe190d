"""Knowing rows without ids again, from one import to the next."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.identity import recognise
from indexer.staging import Staged
from mappings.entries import Entry, Imported

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
# So few letters that rows often share a question or an answer.
files = st.lists(st.text("abc", min_size=1, max_size=3), unique=True, max_size=8)


def imported(row):
    """A row is a letter each for its question and, if it has them, its answer and metadata."""
    return Imported.of(Entry("?", (row[0],), row[1:2], metadata={"tag": row[2:]}))


def matched(old, new):
    """From each new row to the old row whose id it gets."""
    rows = [Staged(number, None, imported(row)) for number, row in enumerate(new)]
    ids = recognise(rows, {row: imported(row) for row in old})
    return {new[number]: id for number, id in ids.items()}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("qa rb", "qx yb", {"qx": "qa", "yb": "rb"}),
        ("qa1 qb1", "qb2 qa2", {"qb2": "qb1", "qa2": "qa1"}),
        ("qa qb", "qa qx", {"qa": "qa", "qx": "qb"}),
        ("qa rb", "qb ra", {"qb": "qa", "ra": "rb"}),
        ("qa qb", "qx qy", {}),
        ("qa", "xa ya", {}),
        ("q", "x", {}),
    ],
    ids=["edits", "metadata", "twins", "swapped", "which twin?", "which row?", "no answers"],
)
def test_a_row_is_known_by_both_texts_or_by_either_where_that_is_unambiguous(old, new, expected):
    assert matched(old.split(), new.split()) == expected


def test_an_id_that_a_row_states_goes_to_no_other_row():
    rows = [Staged(1, None, imported("qa")), Staged(2, "old", imported("xy"))]
    assert recognise(rows, {"old": imported("qa")}) == {2: "old"}


@seeded
@given(files, files)
def test_unchanged_rows_keep_their_ids_and_no_id_goes_twice_or_to_a_stranger(old, new):
    ids = matched(old, new)
    assert all(ids[row] == row for row in set(old) & set(new))
    assert len(set(ids.values())) == len(ids)
    assert all(row[0] == id[0] or row[1:2] == id[1:2] != "" for row, id in ids.items())


@seeded
@given(files.filter(bool), st.data())
def test_one_edit_keeps_its_id_in_any_order_of_rows(old, data):
    row = data.draw(st.sampled_from(old))
    edit = data.draw(st.sampled_from([f"{row[0]}x", f"x{row[1:]}"][: len(row)]))
    new = data.draw(st.permutations([edit if it == row else it for it in old]))
    assert matched(old, new) == {it: row if it == edit else it for it in new}
