"""Text to words, in both languages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest_plugins.lexicons import Part
from ingest_plugins.tokens import tokens_of
from ingest_plugins.writing import fold, is_plain_english
from tests.language import analyser_with

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
FRAGMENTS = (
    "<p> </p> <br> &amp; &#0; ** ` [a](/b) n't 退款 發票 Ａ 1,000 3.5 c++ \ud800 \x00 İ ß 😀"
)
any_texts = st.lists(st.sampled_from([*FRAGMENTS.split(" "), " "]) | st.text(max_size=4)).map(
    "".join
)


@pytest.fixture
def words(analyser):
    return lambda text: [word.text for word in analyser.analyse(text).words]


@pytest.mark.parametrize(
    ("written", "folded"),
    [
        ("ＡＰＰ　１２３？", "APP 123?"),
        ("怎麼申請發票", "怎么申请发票"),
        ("pass\u00adword\u200b \n reset", "password reset"),
        (
            "<p>Run <code>pip install</code></p><p>again</p><script>x</script>",
            "Run pip install again",
        ),
        (
            "**Reset** your [password](https://example.com/a) with `passwd`",
            "Reset your password with passwd",
        ),
        ("terms &amp; conditions", "terms & conditions"),
        ("<p>I can&rsquo;t pay the &#30332;&#31080;</p>", "I can't pay the 发票"),
        ("I can&#8217;t find my pass&shy;word", "I can't find my password"),
        ("How do I centre a <div>?", "How do I centre a <div>?"),
        ("Is a < b && b > c?", "Is a < b && b > c?"),
    ],
)
def test_one_text_written_in_many_ways_is_folded_to_one(written, folded):
    assert fold(written) == folded


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can’t pay, it won't load", "i can not pay it will not load"),
        ("Doesnt the user's card work?", "does not the user card work"),
        ("C++ or C# on Python 3.11.2?", "c++ or c# on python 3.11.2"),
        ("Send $1,000 to 1,2", "send 1000 to 1 2"),
        ("iPhone怎么修改密码？", "iphone 怎么 修改 密码"),
        ("?! 😀", ""),
    ],
)
def test_text_is_cut_into_words(words, text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    "forms", ["pay pays paid paying", "card cards", "cancel cancelled cancelling", "child children"]
)
def test_inflections_share_a_term(analyser, forms):
    assert len({word.term for word in analyser.analyse(forms).words}) == 1


@pytest.mark.parametrize(
    ("part", "text"),
    [
        (Part.NOUN, "password zorblax 密码"),
        (Part.VERB, "delete forgot 修改"),
        (Part.ADJECTIVE, "expensive 便宜"),
        (Part.ADVERB, "quickly 已经"),
        (Part.PRONOUN, "my how 我"),
        (Part.NUMBER, "4012 3.5"),
        (Part.OTHER, "the 的"),
    ],
)
def test_words_get_their_parts_of_speech(analyser, part, text):
    assert {word.part for word in analyser.analyse(text).words} == {part}


def test_tokens_leave_out_stop_words_unless_there_is_nothing_else(analyser):
    assert tokens_of(analyser.analyse("How do I add the cards?")) == ("add", "card")
    assert tokens_of(analyser.analyse("why not?")) == ("why", "not")
    assert tokens_of(analyser.analyse("怎么退款")) == ("退款", "退", "款")


def test_synonyms_are_spelt_one_way_and_only_as_whole_words(resources):
    groups = (("PIN", "passcode"), ("花呗", "信用付款"), ("card", "debit card"))
    prepare = analyser_with({}, resources, groups).prepare
    assert prepare("My pin is spinning") == "My passcode is spinning"
    assert prepare("怎么开通花唄的PIN") == "怎么开通信用付款的passcode"
    assert prepare("a card, a debit card") == "a debit card, a debit card"


def test_only_letters_make_a_text_other_than_english():
    assert is_plain_english("It’s €5 — ＯＫ 😀")
    assert not is_plain_english("APP 登录")


@seeded
@given(any_texts)
def test_any_text_gives_tokens_that_a_store_can_hold(analyser, text):
    analysis = analyser.analyse(text)
    assert analysis.text.encode().decode() == " ".join(analysis.text.split())
    assert all(token.split() == [token] for token in tokens_of(analysis))


@seeded
@given(st.text("abn't 019.,?", max_size=20))
def test_case_width_and_spacing_change_no_word(analyser, text):
    wide = "".join("\u3000 " if it == " " else chr(ord(it) + 0xFEE0) for it in text.upper())
    assert analyser.analyse(wide).words == analyser.analyse(text).words
