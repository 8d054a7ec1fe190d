from dataclasses import replace

from safetensors.numpy import load, save

from askalike.stages import RANKER
from rescorer.network import stamp
from rescorer.weighing import shipped_weights

ENTRIES = [
    {"id": "times", "question": "Where is the schedule?", "answer": "On the wall by the gate."},
    {"id": "e12", "question": "The screen shows error 12", "answer": "Close the lid."},
    {"id": "e21", "question": "The screen shows error 21", "answer": "Refill the tank."},
    {"id": "pets", "question": "What may I bring?", "answer": "Dogs and cats travel free."},
    {"id": "bags", "question": "Where do I find lost luggage?", "answer": "At the front desk."},
]


def test_a_slip_is_mended_from_the_shortlist(embedded):
    embedded.add(ENTRIES)
    slipped, clean = (
        embedded.search(f"where can I see the {it}") for it in ("shedule", "schedule")
    )
    assert slipped.query == "where can I see the shedule"
    assert slipped.hits == clean.hits


def test_a_code_picks_its_own_entry(embedded):
    embedded.add(ENTRIES)
    assert [embedded.search(f"getting error {it}").hits[0].id for it in (12, 21)] == ["e12", "e21"]


def test_what_only_the_answer_says_is_found(embedded):
    embedded.add(ENTRIES)
    assert embedded.search("is there a charge for my dog").hits[0].id == "pets"


def test_a_ranker_fitted_over_other_signals_is_passed_over(embedded):
    embedded.add(ENTRIES)
    before = embedded.search("my suitcase is gone")
    arrays = load(shipped_weights().to_bytes()) | stamp(["an older signal"])
    key = embedded._catalog.write_blob(save(arrays | {"scorer.mean": arrays["scorer.mean"][:1]}))
    embedded._catalog.update(lambda manifest: replace(manifest, models={RANKER: key}))
    assert embedded.search("my suitcase is gone") == before


def test_copies_of_an_entry_do_not_lower_its_score(embedded):
    embedded.add(ENTRIES)
    alone = embedded.search("I left my suitcase on the train").hits[0]
    embedded.add([ENTRIES[-1] | {"id": f"bags{it}"} for it in range(3)])
    copied = embedded.search("I left my suitcase on the train").hits[0]
    assert (alone.id, copied.id[:4]) == ("bags", "bags")
    assert copied.score > alone.score - 0.1
