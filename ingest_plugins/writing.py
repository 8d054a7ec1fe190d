"""One spelling for text that people write in many ways."""

import html
import re
import threading
import unicodedata
from functools import cache
from typing import Any

import Stemmer

HAN_RANGES = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HAN = re.compile(f"[{HAN_RANGES}]")

# A lone tag, as in "How do I centre a <div>?", is what the question is about, not markup.
_HTML = re.compile(r"</[a-zA-Z][a-zA-Z0-9]*>|<(?:br|p|img)\b[^<>]{0,500}/>|\S<br>|<br>\S")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]{0,500})\]\((?:https?:|mailto:|[/#])[^()\s]*\)")
_MARKDOWN_MARK = re.compile(r"```[a-z]*$|`+|\*\*|^#{1,6} |^> ", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{2,8};")
_INVISIBLE = re.compile("[\x00-\x08\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_BLOCKS = "p,div,br,li,tr,td,th,pre,h1,h2,h3,h4,h5,h6,blockquote"

_stemmer = Stemmer.Stemmer("english", maxCacheSize=0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Strip markup but keep code; fold full-width and traditional forms; keep letter case."""
    text = _plain_forms(text)
    if _HTML.search(text):  # Entities, such as &rsquo;, bring forms that were not there before.
        text = _plain_forms(_html_text(text))
    elif "&" in text:
        text = _plain_forms(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    text = _MARKDOWN_MARK.sub("", _MARKDOWN_LINK.sub(r"\1", text))
    return " ".join(text.split())


def is_plain_english(text: str) -> bool:
    """It has no letter beyond a to z, once folded."""
    return text.isascii() or all(it.isascii() or not it.isalpha() for it in fold(text))


def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def stem_key(word: str) -> str:
    """The key under which a lexicon finds the base form of a regular inflection."""
    return f"~{stem(word)}"


def _plain_forms(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("’", "'")
    return str(_simplifier().convert(text)) if HAN.search(text) else text


def _html_text(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style"])
    for block in page.css(_BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    return page.text()


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
