"""Rasa's training data: `intent: faq/x` has the phrasings, and `utter_faq/x` the answer."""

import re
from collections.abc import Iterable
from typing import Any

from indexer.readers.tables import Item, Table
from indexer.readers.trees import holds_questions
from indexer.readers.wording import listed

_ANNOTATED = re.compile(r"\[([^\[\]]*)\](\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")
_PROJECT_KEYS = ("nlu", "pipeline", "session_config", "action_endpoint", "rest")


def is_rasa(root: Any) -> bool:
    """True for any file of a Rasa project, even one with no questions in it."""
    if not isinstance(root, dict):
        return False
    if _intents(root) or _responses(root):
        return True
    # An FAQ may have a category of the same name, but that would hold questions.
    dialogues = [*_objects(root, "rules"), *_objects(root, "stories")]
    is_settings = any(key in root for key in _PROJECT_KEYS) and not holds_questions(root)
    return is_settings or any("steps" in dialogue for dialogue in dialogues)


def read_rasa(name: str, form: str, root: dict[str, Any], others: Iterable[Any]) -> Table:
    """`others` are the documents given with this one, in which its answers may be."""
    intents = _intents(root)
    if not intents:
        return Table.of(name, f"{form}, with no examples of its own", [], fixed=True)
    responses = {
        key: value for document in (*others, root) for key, value in _responses(document).items()
    }
    has_faq = any("/" in intent["intent"] for intent in intents)
    items, dialogue = [], []
    for intent in intents:
        label = intent["intent"]
        if has_faq and "/" not in label:
            dialogue.append(label)
            continue
        answer, *variations = _texts(responses.get(f"utter_{label}")) or [""]
        values = {
            "id": label,
            "questions": _examples(intent.get("examples")),
            "answer": answer,
            "metadata": intent.get("metadata"),
        }
        if variations:
            values["other_answers"] = variations
        items.append(Item(f"{name}, intent {label}", values))
    if dialogue:
        form += f" (dialogue intents left out: {listed(dialogue)})"
    return Table.of(name, form, items, fixed=True)


def _objects(root: dict[str, Any], key: str) -> list[dict[str, Any]]:
    blocks = root[key] if isinstance(root.get(key), list) else []
    return [block for block in blocks if isinstance(block, dict)]


def _intents(root: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for block in _objects(root, "nlu") if isinstance(block.get("intent"), str)]


def _responses(root: Any) -> dict[str, Any]:
    if not isinstance(root, dict) or not isinstance(root.get("responses"), dict):
        return {}
    return {key: value for key, value in root["responses"].items() if key.startswith("utter_")}


def _examples(examples: Any) -> list[str]:
    if isinstance(examples, str):
        examples = [line.strip().removeprefix("- ") for line in examples.split("\n")]
    return [_ANNOTATED.sub(r"\1", text) for text in _texts(examples)]


def _texts(variations: Any) -> list[str]:
    every = variations if isinstance(variations, list) else [variations]
    texts = (one.get("text") if isinstance(one, dict) else one for one in every)
    return [text for text in texts if isinstance(text, str)]
