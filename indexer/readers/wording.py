"""What a piece of text is: a question, a sentence or a mere label."""

import re
import unicodedata
from datetime import date, datetime, time

_ASKS = re.compile(r"[?？][\s\"'”’)）*_]*$|[吗呢嗎]$")
_SENTENCE = re.compile(r"[?？!！。，]|\w\w\.$|\S+ \S+ \S+ \S|[\u4e00-\u9fff]{7}")
_QUESTION_WORD = re.compile(
    r"^(how|what|why|when|where|who|which|can|do|does|is|are|i) \w|怎么|如何|什么|怎麼|哪|能否",
    re.IGNORECASE,
)
_CODE = re.compile(r"[A-Za-z_#-]*\d[\w.:/-]*|https?://\S+", re.ASCII)


def asks(text: str) -> bool:
    return bool(_ASKS.search(text[-20:]))


def is_sentence(text: str) -> bool:
    """True for what could not be a column's name."""
    return bool(_SENTENCE.search(text[:200]) or _QUESTION_WORD.search(text[:200]))


def is_code(text: str) -> bool:
    """True for a number, an id such as `faq-12`, a date or an address."""
    return bool(_CODE.fullmatch(text))


def text_of(value: object) -> str:
    """A cell or a scalar as the same text, whichever program saved it."""
    if isinstance(value, str):
        if "\r" in value:
            value = value.replace("\r\n", "\n").replace("\r", "\n")
        return unicodedata.normalize("NFC", value.replace("\0", "").replace("\ufeff", "")).strip()
    if value is None or value != value:  # NaN is how pandas says "nothing".
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date) else str(value)


def question_of(value: object) -> str:
    """As `text_of`, without the no-break and zero-width spaces that pasted text brings."""
    text = text_of(value)
    return text if text.isascii() else text_of(text.replace("\xa0", " ").replace("\u200b", ""))


def is_blank(value: object) -> bool:
    return not value if isinstance(value, list | tuple | dict) else not text_of(value)


def listed(texts: list[str], most: int = 8) -> str:
    """A few texts, quoted, for a one-line message."""
    shown = ", ".join(repr(text if len(text) <= 40 else text[:39] + "…") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
