"""An evaluation as one HTML page that has no script and loads nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from askalike.evaluation.figures import Evaluation, figures_of, headline, percent, widest_cuts
from askalike.evaluation.searches import SearchEvaluation


def html_report(evaluation: Evaluation, collection: str) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    name = "searches.html" if isinstance(evaluation, SearchEvaluation) else "pairs.html"
    return environment.get_template(name).render(
        it=evaluation,
        collection=collection,
        headline=headline(evaluation),
        figures=figures_of(evaluation),
        cuts=widest_cuts(evaluation),
    )
