"""The names that people give to columns and keys, in English and Chinese, the likeliest first."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache


def _names(words: str) -> tuple[str, ...]:
    return tuple(words.split())


QUESTION = _names(
    "question q 问题 問題 标准问题 标准问 標準問題 问 問 问句 提问 常见问题 常見問題 问题名称 "
    "questions question1 问题1 query ask inquiry enquiry faq"
)
TITLE = _names("title questiontitle subject headline 标题 標題 问题标题 主题")
UTTERANCE = _names("text utterance prompt instruction input sentence 文本 句子 问题描述 问题内容")
PHRASINGS = _names(
    "questions alternatequestions alternativequestions similarquestions otherquestions "
    "alternatephrasings alternativephrasings alternates alternatives phrasings paraphrases "
    "variants variations utterances patterns trainingphrases "
    "相似问 相似问题 相似问法 扩展问 扩展问题 扩展问法 其他问法 相似問題"
)
ONE_PHRASING = _names(
    "question q alternatequestion alternativequestion similarquestion altquestion phrasing "
    "paraphrase variant 问题 問題"
)
ANSWER = _names(
    "answer a 答案 回答 答 标准答案 標準答案 回复 回覆 答复 解答 reply response acceptedanswer "
    "bestanswer answers responses ans answer1 答案1 solution resolution 解决方案 解决办法 "
    "回复内容 答案内容 answerbody completion output"
)
BODY = _names("body questionbody questioncontent selftext 正文 问题描述 问题内容 问题详情")
CONTENT = _names("content text description details 内容 內容 描述 详情")
ID = _names("id qnaid faqid questionid qid entryid postid 编号 編號 问题id 问题编号 知识id")
METADATA = _names("metadata attributes")
CATEGORY = _names("category section topic group name title 分类 分類 类别 類別 名称 标题")
ACCESS_LISTS = _names("accesscontrollist acluserallow acluserdeny aclgroupallow aclgroupdeny")

_QUALIFIERS = frozenset(
    _names("faq the our your customer user standard main common text en english zh chinese")
)
_NOTE = re.compile(r"\(.*?\)|\[.*?\]|【.*?】")
_LONGEST_NAME = 100


def key_of(name: object) -> str:
    """One spelling for `Question`, `_question`, `FAQ question` and `Question text (required)`."""
    return _key_of(name) if isinstance(name, str) and len(name) <= _LONGEST_NAME else ""


@lru_cache(maxsize=4096)
def _key_of(name: str) -> str:
    name = _NOTE.sub(" ", unicodedata.normalize("NFKC", name))
    if "?" in name:
        return ""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    plain = "".join(word for word in words if word not in _QUALIFIERS)
    # "User ID" is not the entry's id, so qualifiers are dropped only from these two.
    if plain in ("question", "questions", "answer", "answers", "query", "response", "reply"):
        return plain
    return re.sub("^(用户|客户)(?=问题$|提问$)|^客服(?=回答$|回复$)", "", "".join(words))


def stem_of(name: str) -> str:
    """The key without its number: `Similar question 2` is one of several."""
    return key_of(name).rstrip("0123456789")


def named(columns: Iterable[str], names: tuple[str, ...]) -> list[str]:
    """The columns that go by one of the names, the likeliest first."""
    found = [column for column in columns if key_of(column) in names]
    return sorted(found, key=lambda column: names.index(key_of(column)))


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The names by which a header, or an object that is one record, is recognised."""

    leading: frozenset[str]
    """A header has at least one of these."""
    others: frozenset[str]

    def score(self, names: Iterable[object]) -> int:
        """How many of the names are known; 0 without a leading one."""
        keys = {key_of(name) for name in names}
        return len(keys & (self.leading | self.others)) if keys & self.leading else 0

    def led_by(self, name: str | None) -> "Vocabulary":
        key = key_of(name)
        return self if not key or key.isdecimal() else Vocabulary(self.leading | {key}, self.others)


OF_ENTRIES = Vocabulary(
    frozenset(QUESTION + TITLE + UTTERANCE + PHRASINGS),
    frozenset(ANSWER + BODY + CONTENT + ID + METADATA + CATEGORY),
)
