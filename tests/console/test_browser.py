"""The console in headless Chromium, against the real service."""

import json
import random
from contextlib import closing
from functools import partial

import pytest
from playwright.sync_api import Error, expect

from askalike.settings import Settings
from indexer.decisions import read_decisions
from indexer.stores import open_store
from mappings.decisions import Feedback, Ruling
from tests.service.running import FAQ, until

MARKUP = '<b>bold</b> <img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
DOG = ["Can I bring my dog?", "Are dogs allowed?"]


def add(api, rows):
    api.post("entries", json={"entries": rows}).raise_for_status()


def run(api, kind, **options):
    api.post(kind, json=options).raise_for_status()
    until(lambda: api.get(kind).json()["made"])


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def choose(page, label, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.get_by_label(label, exact=True).set_input_files(file)


@pytest.fixture
def decisions(folder, collection_name):
    """Those of a kind, from the service's store."""
    with closing(open_store(Settings.load(store=str(folder)).connection, collection_name)) as store:
        yield partial(read_decisions, store)


def test_a_file_is_previewed_indexed_searched_and_given_feedback(page, visit, api, decisions):
    rows = [f'{it["id"]},{it["question"]},"{it["answer"]}"' for it in FAQ]
    visit("ask")
    press(page, "Upload a file")
    choose(page, "File", "faq.csv", "\n".join(["id,question,answer", *rows]).encode())
    expect(page.get_by_role("cell", name="Where is my parcel?")).to_be_visible()
    expect(page.locator(".tally")).to_have_text("3 new")
    assert api.get("entries").status_code == 404

    press(page, "Index this file")
    press(page, "Ask a question")
    page.get_by_label("Question").fill("I forgot my password")
    best = page.locator(".hit").first
    expect(best.get_by_role("heading")).to_have_text("How do I reset my password?")
    expect(best.locator("mark", has_text="password")).to_be_visible()
    press(best, "This was the right entry")
    expect(best).to_contain_text("Noted")
    assert [(it.query, it.entry_id) for it in decisions(Feedback)] == [
        ("I forgot my password", "reset")
    ]


def test_a_refusal_names_the_option_that_settles_it(page, visit, api):
    add(api, FAQ)
    visit("upload")
    choose(page, "File", "more.csv", b"id,question\nreset,Can I pay by cheque?\n")
    expect(page.get_by_role("alert")).to_contain_text("“Overwrite” takes it over")
    page.get_by_label("Overwrite").check()
    expect(page.locator(".tally")).to_contain_text("1 changed")


def test_duplicates_are_decided_from_the_keyboard(page, visit, api, decisions):
    things = "password PIN card address name email phone photo plan language theme seat".split()
    forms = "How do I change my {}?", "Is there a way to change my {}?"
    add(api, [{"question": form.format(it)} for it in things for form in forms])
    # At this threshold nothing is grouped, so every likely pair awaits a ruling.
    run(api, "duplicates", threshold=1)
    queue = api.get("duplicates/review", params={"limit": 100}).json()["items"]
    assert len(queue) > 10, "too few for a second page"
    visit("duplicates")

    def expect_pair(place):
        expect(page.locator(".pair h2")).to_have_text([queue[place][it]["question"] for it in "ab"])

    keys = "sdnddddddd"
    for place, key in enumerate(keys):
        expect_pair(place)
        page.keyboard.press(key)
    expect_pair(10)
    page.keyboard.press("u")
    expect_pair(9)
    assert {(frozenset([it.a, it.b]), it.same) for it in decisions(Ruling)} == {
        (frozenset([pair["a"]["id"], pair["b"]["id"]]), key == "s")
        for pair, key in zip(queue, keys[:-1], strict=False)
        if key != "n"
    }


def test_a_gap_becomes_an_entry_and_is_closed(page, visit, api):
    add(api, FAQ)
    visit("gaps")
    page.get_by_label("Where to look").select_option(label="In a file of queries")
    choose(page, "File of queries", "log.txt", "\n".join(DOG).encode())
    press(page, "Find gaps")
    press(page, "Write the entry")
    page.get_by_label("Answer").fill("Yes, on a lead.")
    expect(page.locator("aside [aria-busy]")).to_have_count(0)
    press(page, "Save")
    expect(page.get_by_role("heading", name="No gaps")).to_be_visible()
    (entry,) = (it for it in api.get("entries").json()["entries"] if DOG[0] in it["questions"])
    assert (sorted(entry["questions"]), entry["answer"]) == (sorted(DOG), "Yes, on a lead.")


def test_markup_and_scripts_are_shown_literally(page, visit, api):
    question = f"Why is {MARKUP} not working?"
    add(api, [{"id": f"{MARKUP}/{it}", "question": question, "answer": MARKUP} for it in "ab"])
    for job in ("duplicates", "clusters"):
        run(api, job)

    def expect_literally(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script)").count() == 0

    visit("ask")
    page.get_by_label("Question").fill(question)
    expect_literally(".hit h2")
    expect_literally(".hit .prose")
    press(page, "Edit")
    expect(page.get_by_label("Answer")).to_have_value(MARKUP)
    expect_literally(".likeness")
    for link, selector in [("Entries", ".entry"), ("Clusters", ".explorer .entry")]:
        press(page, link)
        expect_literally(selector)
    press(page, "Duplicates")
    press(page, "Groups")
    expect_literally(".group")
    press(page, "Entries")
    press(page, "Upload a file")
    choose(page, "File", "more.jsonl", json.dumps({"question": question}).encode())
    expect_literally("td")
    assert page.evaluate("() => window.ran") is None


def test_the_policy_lets_no_string_become_markup(browser, service):
    with browser.new_page() as page:
        page.goto(service.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("markup => document.body.innerHTML = markup", MARKUP)


def test_a_new_question_shows_its_duplicate_and_can_become_its_phrasing(page, visit, api):
    add(api, FAQ)
    visit("new")
    page.get_by_label("Question").fill("How can I reset my password?")
    expect(page.locator(".likeness.wary")).to_contain_text("How do I reset my password?")
    page.once("dialog", lambda it: it.accept())
    press(page, "Add as its phrasing")
    expect(page.get_by_label("Other phrasings")).to_have_value("How can I reset my password?")
    press(page, "Save")
    expect(page.get_by_text("2 phrasings")).to_be_visible()
    assert len(api.get("entries").json()["entries"]) == len(FAQ)


def test_an_edit_loses_nothing(page, visit, api):
    entry = FAQ[0] | {"metadata": {"ticket": 2**62 + 1, "owner": {"team": "web"}, "note": "a\nb"}}
    add(api, [entry])
    visit("entry/reset")
    page.get_by_label("Answer").fill("Mine.")
    with page.expect_event("dialog"):
        page.once("dialog", lambda it: it.dismiss())
        press(page, "Cancel")

    add(api, [entry | {"answer": "Theirs."}])
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Someone has changed")
    assert api.get("entries/reset").json()["answer"] == "Theirs."
    press(page, "Save mine over it")
    expect(page.locator(".entry")).to_contain_text("Mine.")
    assert api.get("entries/reset").json()["metadata"] == entry["metadata"]

    page.locator(".entry").click()
    page.once("dialog", lambda it: it.accept())
    press(page, "Delete")
    expect(page.get_by_role("heading", name="Nothing in")).to_be_visible()


def test_a_read_key_is_kept_for_the_tab_and_offered_no_writes(page, visit, api):
    add(api, [*FAQ, {"id": "zh", "question": "怎么开发票？"}])
    visit("entries", key="wrong")
    expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
    visit("entries", key="reader")
    expect(page.locator(".entry")).to_have_count(4)
    page.reload()
    expect(page.locator(".entry [lang=zh]")).to_have_text("怎么开发票？")
    expect(page.get_by_role("link", name="New entry")).to_have_count(0)
    other = page.context.new_page()
    other.goto("/")
    expect(other.get_by_label("Key")).to_be_visible()


def test_every_view_fits_a_phone_and_recovers_from_an_outage(page, visit, api, collection_name):
    add(api, [*FAQ, {"question": "x" * 300, "answer": "y" * 300}])
    page.set_viewport_size({"width": 340, "height": 700})
    visit("ask")
    expect(page.get_by_label("Question")).to_be_focused()
    for view in ("entries", "entry/reset", "duplicates", "groups", "clusters", "gaps"):
        page.route("**/v1/collections/*/**", lambda it: it.abort())
        page.goto(f"/#/{collection_name}/{view}")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        page.unroute_all()
        press(page, "Try again")
        expect(page.locator(".skeleton, [aria-busy], [role=alert]")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 340, view


def test_differences_are_marked_and_no_text_is_lost(page):
    page.goto("/")

    def marks(*texts):
        """For each text: all of it, and its marked parts."""
        script = """async texts => (await import("./console/marks.js")).markDifferences(...texts)
            .map(pieces => [
                pieces.map(it => it.textContent ?? it).join(""),
                pieces.flatMap(it => it.textContent ?? []),
            ])
        """
        wholes, marked = zip(*page.evaluate(script, [*texts]), strict=True)
        assert wholes == texts
        return marked

    assert marks("Turn on dark mode?", "turn off the dark mode") == (["on"], ["off the"])
    assert marks("怎么开通会员", "怎么取消会员") == (["开通"], ["取消"])
    assert all(marks("from York to Leeds", "from Leeds to York"))
    generator = random.Random(1)
    for length in (0, 3, 40, 9_000):
        one, other = ("".join(generator.choices("ab 退款,😀<", k=length)) for _ in range(2))
        marks(one, other)
        assert marks(one, one) == ([], [])


def test_tiles_fill_the_treemap_in_proportion(page):
    page.goto("/")
    generator = random.Random(1)
    script = 'async sizes => (await import("./console/treemap.js")).squarify(sizes, 300, 200)'
    for number in (1, 2, 7, 30):
        sizes = sorted((generator.randint(1, 5_000) for _ in range(number)), reverse=True)
        tiles = page.evaluate(script, sizes)
        areas = [it["width"] * it["height"] for it in tiles]
        assert areas == pytest.approx([300 * 200 * it / sum(sizes) for it in sizes])
        for _ in range(200):
            x, y = generator.uniform(0, 300), generator.uniform(0, 200)
            covering = (
                0 <= x - it["left"] < it["width"] and 0 <= y - it["top"] < it["height"]
                for it in tiles
            )
            assert sum(covering) == 1
