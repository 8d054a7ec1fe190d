"""Rasa's training data: `intent: faq/x` has the phrasings, and `utter_faq/x` the answer."""

import re
from collections.abc import Iterable
from typing import Any

from indexer.readers.tables import Item, Table
from indexer.readers.wording import listed

_ANNOTATED = re.compile(r"\[([^\[\]]*)\](\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")
_PROJECT_KEYS = frozenset(
    ("nlu", "stories", "rules", "pipeline", "policies", "session_config", "action_endpoint", "rest")
)
_OTHER_KEYS = frozenset(
    (
        *("version", "recipe", "language", "assistant_id", "rasa", "tracker_store"),
        *("intents", "entities", "slots", "forms", "actions", "responses"),
    )
)


def is_rasa(root: Any) -> bool:
    """True for any file of a Rasa project, even one with no questions in it."""
    if not isinstance(root, dict):
        return False
    if _intents(root) or _responses(root):
        return True
    # An FAQ may have categories called "rules" or "policies", but not these and nothing else.
    return bool(root.keys() & _PROJECT_KEYS) and root.keys() <= _PROJECT_KEYS | _OTHER_KEYS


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


def _intents(root: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = root["nlu"] if isinstance(root.get("nlu"), list) else []
    return [one for one in blocks if isinstance(one, dict) and isinstance(one.get("intent"), str)]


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
