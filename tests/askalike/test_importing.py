"""Ids and sources: what indexing a file, and indexing it again, does to a collection."""

import pytest

from askalike import Collection, ConflictError, Entry, InputError, NotReadyError
from tests.askalike.help_centre import BANK, found, records_of, rows, saved


@pytest.fixture
def file(tmp_path):
    return lambda rows, name="faq.csv": saved(tmp_path / name, rows)


def counts(report):
    return report.added, report.updated, report.unchanged


def test_rows_that_share_an_id_are_one_entry_and_a_conflict_is_reported(faq, file):
    more = [
        {"id": "password", "question": "I forgot my login", "answer": ""},
        {"id": "password", "question": "Locked out", "answer": "Visit a branch."},
        {"id": "password", "question": "I forgot my login", "answer": BANK["password"][1]},
    ]
    report = faq.index(file(rows() + more))

    assert (counts(report), report.repeats) == ((12, 0, 0), 1)
    assert [str(it) for it in report.skipped] == [
        "faq.csv, line 15: conflict: the id 'password' has another answer at faq.csv, line 2"
    ]
    question, answer = BANK["password"]
    assert faq.get("password") == Entry("password", (question, "I forgot my login"), answer)


def test_rows_without_ids_are_all_kept_and_keep_their_ids_through_edits(faq, file):
    first = rows(ids=False)
    first.append(first[2] | {"answer": "From 10 to 2 on Saturdays."})
    report = faq.index(file([*first, first[0]]))
    assert (counts(report), report.repeats) == ((13, 0, 0), 1)

    first[0]["question"] = "I cannot remember my passphrase"
    first[1]["answer"] = "Call us at once."
    first[-1]["answer"] = "From 10 to 4 on Saturdays."
    again = faq.index(file(first[::-1]))

    assert (counts(again), again.vanished) == ((0, 3, 10), ())
    assert again.ids == report.ids[::-1]
    stored = {it.id: {"question": it.question, "answer": it.answer} for it in faq.entries()}
    assert stored == dict(zip(report.ids, first, strict=True))


def test_indexing_again_encodes_only_changed_text(faq, file, encoded):
    content = rows()
    faq.index(file(content))
    before = records_of(faq)
    encoded.clear()

    assert counts(faq.index(file(content))) == (0, 0, 12)
    assert (encoded, records_of(faq)) == ([], before)

    content[0]["answer"], content[1]["question"] = "Ask at a branch.", "My card is gone"
    content[2]["team"] = "retail"
    assert counts(faq.index(file(content))) == (0, 3, 9)
    assert sorted(encoded) == ["Ask at a branch.", "My card is gone"]
    assert found(faq, "opening times", filter={"team": "retail"}) == ["hours"]


def test_another_source_cannot_take_an_id_without_the_flag_that_is_named(faq, file):
    faq.index(file(rows()))
    before = records_of(faq)
    other = file([{"id": "new", "question": "Cats?"}, {"id": "loan", "question": "Dogs?"}], "b.csv")

    with pytest.raises(ConflictError, match=r"b.csv, line 3: .* belongs to faq.csv.* --overwrite"):
        faq.index(other)
    assert records_of(faq) == before

    assert counts(faq.index(other, overwrite=True)) == (1, 1, 0)
    assert [it.id for it in faq.entries(source="b.csv")] == ["loan", "new"]


def test_entries_edited_elsewhere_are_kept_and_reported(faq, file):
    content = rows()
    faq.index(file(content))
    faq.add([content[0] | {"answer": "Edited."}, content[1] | {"answer": "Edited."}])
    content[0]["answer"] = "From the file."
    del content[1]

    report = faq.index(file(content), prune=True)
    assert (report.kept, report.vanished, report.pruned) == (("lost", "password"), ("lost",), 0)
    assert faq.get("password").answer == faq.get("lost").answer == "Edited."

    report = faq.index(file(content), prune=True, overwrite=True)
    assert (report.kept, report.updated, report.pruned) == ((), 1, 1)
    assert (faq.get("password").answer, faq.get("lost")) == ("From the file.", None)


def test_vanished_entries_are_reported_and_pruned_only_when_that_looks_safe(faq, file):
    faq.index(file(rows()), file([{"question": "Do you insure pets?"}], "other.csv"))
    before = records_of(faq)

    assert faq.index(file(rows()[1:])).vanished == ("password",)
    with pytest.raises(
        InputError, match=r"would delete 3 of the 12 entries of faq.csv; add --force"
    ):
        faq.index(file(rows()[3:]), prune=True)
    with pytest.raises(InputError, match=r"line 13: .*; --prune would delete 1 .* --force"):
        faq.index(file([*rows()[1:], rows()[0] | {"question": ""}]), prune=True)
    assert records_of(faq) == before

    assert faq.index(file(rows()[2:]), prune=True).pruned == 2
    assert faq.index(file(rows()[8:]), prune=True, force=True).pruned == 6
    assert len(found(faq, "How do I reset my password?", top=20)) == 4 + 1


def test_a_renamed_file_is_the_same_source_when_it_is_named_so(embedded, file):
    embedded.index(file(rows(ids=False)))
    report = embedded.index(file(rows(ids=False), "faq (1).csv"), source="faq.csv")
    assert counts(report) == (0, 0, 12)


def test_two_files_of_one_command_cannot_share_an_id(embedded, file):
    with pytest.raises(ConflictError, match=r"b.csv, line 2: the id 'password' is in a.csv too"):
        embedded.index(file(rows(), "a.csv"), file(rows(), "b.csv"))
    assert not embedded.exists()


def test_an_edited_entry_is_not_replaced_when_its_old_text_returns(embedded, file):
    old, edit = rows(ids=False)[0], {"question": "I forgot my login"}
    (first,) = embedded.index(file([old])).ids
    embedded.index(file([old | edit]))

    report = embedded.index(file([old, old | edit]))
    assert counts(report) == (1, 0, 1)
    assert report.ids[0] != report.ids[1] == first


def test_a_file_without_ids_can_be_indexed_after_another_took_its_entries(embedded, file):
    content = rows(ids=False)[:2]
    taken, _ = embedded.index(file(content)).ids
    embedded.index(file([{"id": taken} | content[0]], "export.csv"), overwrite=True)

    assert counts(embedded.index(file(content))) == (1, 0, 1)
    assert embedded.record(taken).source == "export.csv"


def test_a_file_with_many_broken_rows_is_indexed_only_by_force(embedded, file):
    broken = file([*rows()[:3], {"id": "blank", "question": " ", "answer": "Yes."}])
    with pytest.raises(InputError, match=r"line 5: .* 1 of 4 rows cannot be used.* --force"):
        embedded.index(broken)
    assert not embedded.exists()

    report = embedded.index(broken, force=True)
    assert (report.added, len(report.skipped)) == (3, 1)


def test_a_dry_run_foretells_the_report_and_writes_nothing(embedded, file):
    assert embedded.index(file(rows()), dry_run=True).added == 12
    assert not embedded.exists()

    embedded.index(file(rows()))
    before = records_of(embedded)
    changed = file([rows()[0] | {"answer": "New."}, *rows()[2:], {"id": "x", "question": "Cats?"}])
    foretold = embedded.index(changed, prune=True, dry_run=True)
    assert records_of(embedded) == before
    assert foretold == embedded.index(changed, prune=True)


def test_a_mistyped_encoder_stops_an_import_before_it_writes(embedded, file):
    embedded.index(file(rows()[:2]))
    mistaken = {"encoder": "no-such/model", "offline": True}
    with Collection(settings=embedded.settings, **mistaken) as collection:
        with pytest.raises(NotReadyError, match="no-such/model"):
            collection.index(file(rows()))
        assert collection.status().entries == 2


def test_adding_is_all_or_nothing_and_safe_to_repeat(embedded):
    with pytest.raises(InputError, match=r"entry 13: it has no question; nothing was added"):
        embedded.add([*rows(ids=False), {"question": ""}])
    with pytest.raises(InputError, match="takes a list"):
        embedded.add(rows()[0])
    assert not embedded.exists()

    assert counts(embedded.add(rows(ids=False))) == (12, 0, 0)
    assert counts(embedded.add(rows(ids=False))) == (0, 0, 12)
