"""An ingest plugin that another package adds through an entry point."""

import sys

import pytest

from askalike import Collection, NotReadyError
from tests.askalike.help_centre import rows, saved

PLUGIN = """
from askalike import Field, Kind, Plugin


class Initials(Plugin):
    version = "1"

    @classmethod
    def fit(cls, tools, sample):
        return str(len(sample)).encode()

    @property
    def fields(self):
        return [Field("initials", Kind.KEYWORDS)]

    @property
    def fingerprint(self):
        return f"{self.version}, fitted to {int(self.fitted)}"

    def values(self, texts):
        initials = ("".join(word.text[0] for word in text.content_words) for text in texts)
        return [{"initials": (it,)} if it else {} for it in initials]
"""


@pytest.fixture
def entry_points(tmp_path, monkeypatch):
    """Installs the package, and gives the file that declares its plugin."""
    site = tmp_path / "site"
    (about := site / "initials-1.dist-info").mkdir(parents=True)
    (site / "initials.py").write_text(PLUGIN)
    (about / "METADATA").write_text("Name: initials\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[askalike.plugins]\ninitials = initials:Initials\n")
    monkeypatch.syspath_prepend(site)
    yield about / "entry_points.txt"
    sys.modules.pop("initials", None)


def test_its_field_is_fitted_stored_and_searched(faq, entry_points, tmp_path):
    faq.index(saved(tmp_path / "faq.csv", rows()))
    with Collection(settings=faq.settings) as reader:
        (hit,) = reader.search(
            "sing merrily always", sources=["initials"], top=1, explain=True
        ).hits
    assert (hit.id, hit.explanation.sources) == ("abroad", {"initials": 1})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: setattr(sys.modules["initials"].Initials, "version", "2"), "another version"),
        (lambda file: file.unlink(), "'initials', which is not installed"),
    ],
    ids=["upgraded", "removed"],
)
def test_a_changed_plugin_stops_work_until_a_rebuild(
    embedded, entry_points, encoded, change, cause
):
    embedded.add(rows()[:3])
    change(entry_points)
    encoded.clear()

    with Collection(settings=embedded.settings) as later:
        for attempt in (lambda: later.search("password"), lambda: later.add(rows())):
            with pytest.raises(NotReadyError, match=cause):
                attempt()
        later.rebuild()
        assert encoded == []
        assert len(later.search("password").hits) == 3
