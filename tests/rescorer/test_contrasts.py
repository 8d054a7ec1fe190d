import random

import pytest

from rescorer.boilerplate import without_boilerplate
from rescorer.contrasts import Traits, difference
from rescorer.numbers import numbers_of


@pytest.fixture
def kinds(analyser):
    def found(a, b):
        traits = Traits(analyser.analyse(a)), Traits(analyser.analyse(b))
        forth, back = (
            {it.kind for it in difference(*pair).contrasts} for pair in (traits, traits[::-1])
        )
        assert forth == back
        return forth

    return found


@pytest.mark.parametrize(
    ("kind", "a", "b"),
    [
        ("negation", "Which plans include storage?", "Which plans don't include storage?"),
        ("negation", "Can I travel with a visa?", "Can I travel without a visa?"),
        ("negation", "哪些城市支持配送", "哪些城市不支持配送"),
        ("opposites", "How do I turn captions on?", "How do I turn captions off?"),
        ("opposites", "How do I lock my card?", "How do I unlock my card?"),
        ("opposites", "The water is too hot", "The water is too cold"),
        ("opposites", "怎么绑定手机号", "怎么解绑手机号"),
        ("opposites", "怎么向上取整", "怎么向下取整"),
        ("numbers", "Upgrade to version 5.2", "Upgrade to version 5.20.1"),
        ("numbers", "A room for two people", "A room for twelve people"),
        ("numbers", "Run it every 10 minutes", "Run it every 10 hours"),
        ("roles", "I study in Lyon and live in Paris", "I study in Paris and live in Lyon"),
        ("numbers", "保修两年吗", "保修五年吗"),
        (
            "roles",
            "Copy photos from my phone to my laptop",
            "Copy photos from my laptop to my phone",
        ),
        ("roles", "Fly from Oslo to Rome", "Fly to Oslo from Rome"),
        ("roles", "Can I buy points with a voucher?", "Can I buy a voucher with points?"),
        ("roles", "广州到深圳多少钱", "深圳到广州多少钱"),
        ("roles", "我把管理员拉黑了", "我被管理员拉黑了"),
        ("question", "Why was I charged?", "When was I charged?"),
        ("question", "在哪里办理", "什么时候办理"),
        ("names", "Does it run on Fedora?", "Does it run on Debian?"),
        ("names", "What does == mean?", "What does != mean?"),
    ],
)
def test_a_contrast_is_found_in_either_order(kinds, kind, a, b):
    assert kind in kinds(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("I can't print", "I am unable to print"),
        ("Is parking free or not?", "Is parking free?"),
        ("The item is unavailable", "The item is not available"),
        ("要不要预约", "要预约吗"),
        ("How do I switch off alerts?", "How do I deactivate alerts?"),
        ("Send 2,500 euros", "Send two thousand five hundred euros"),
        ("A 36-month contract", "A three year contract"),
        ("Open at 7 pm?", "Open at 19:00?"),
        ("借两个星期", "借14天"),
        ("满三百减50", "满300减五十"),
        ("Tea or coffee, which has more caffeine?", "Coffee or tea, which has more caffeine?"),
        ("Fly from Oslo to Rome", "Fly to Rome from Oslo"),
        ("The courier damaged the parcel", "The parcel was damaged by the courier"),
    ],
)
def test_a_rewording_is_no_contrast(kinds, a, b):
    assert kinds(a, b) == set()


def test_numbers_have_one_spelling(analyser):
    chance = random.Random(0)
    for number in (chance.randrange(10**7) for _ in range(200)):
        for text in (
            f"pay {number} now",
            f"pay {number:,} now",
            f"pay ${number}.00",
            f"付{number}元",
        ):
            assert list(numbers_of(analyser.analyse(text)).values) == [str(number)]


def test_what_two_long_texts_share_is_set_aside():
    opening = "Hello, I have been a customer for many years and have read all of your help pages. "
    ending = " Thank you very much for your time."
    questions = "Where is my parcel?", "Can I pay by card?"
    assert without_boilerplate(*(opening + it + ending for it in questions)) == questions
    assert without_boilerplate(*questions) == questions
