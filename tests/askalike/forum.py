"""A small forum with clear topics and clear duplicates, and its command line."""

import csv
import io
import json

from typer.testing import CliRunner

from askalike.cli import app

TOPICS = {
    "cake": "How long do I bake a {} cake?|What icing suits a {} cake?",
    "train": "When is the last train to {}?|How much is a train ticket to {}?",
    "printer": "Why does my {} printer jam?|Where do I get ink for my {} printer?",
}
FILLERS = {
    "cake": "chocolate lemon carrot ginger coffee",
    "train": "Leeds Paris Oslo Rome Vienna",
    "printer": "laser office photo wireless old",
}
POSTS = [
    {"id": f"{topic}-{filler}-{number}", "question": form.format(filler)}
    for topic, forms in TOPICS.items()
    for number, form in enumerate(forms.split("|"))
    for filler in FILLERS[topic].split()
]
QUESTIONS = {
    "phone": "How do I change my phone number?",
    "phone2": "How can I change my phone number?",
    "seat": "How do I adjust the seat height?",
    "seat2": "How can I adjust the seat height?",
    "on": "How do I enable auto-renewal?",
    "off": "How do I disable auto-renewal?",
    "egg": "How long should I boil an egg?",
}


def entries(questions=QUESTIONS, **more):
    return [{"id": id, "question": text} for id, text in (questions | more).items()]


def sets_of(groups):
    return {frozenset(it.ids) for it in groups}


def sets(*groups):
    return {frozenset(it.split()) for it in groups}


def command(collection, *arguments):
    place = "--store", collection.settings.store, "-c", collection.name
    return CliRunner().invoke(app, [*map(str, arguments), *place], catch_exceptions=False)


def objects(collection, *arguments):
    return [json.loads(it) for it in command(collection, *arguments, "--json").stdout.splitlines()]


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
