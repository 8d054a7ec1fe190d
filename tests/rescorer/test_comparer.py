import random

import pytest

from askalike import Progress
from rescorer.standalone import Standalone

SAME = [
    ("How do I change my email address?", "How can I change my email address?"),
    ("How do I update my address?", "how do i update my adress"),
    ("Can I book for 2 nights?", "Can I book for two nights?"),
    ("怎么修改收件地址", "如何修改收件地址"),
    ("What is the APR?", "What is the annual percentage rate?"),
    ("Can I grill courgette?", "Can I grill zucchini?"),
    ("发票怎么开", "发漂怎么开"),
    ("农行几点开门", "农业银行几点开门"),
    ("可不可以刷卡", "可以刷卡吗"),
    ("电子发票是什么", "什么是电子发票"),
    ("各位大神，请问一下耳机怎么配对？在线等，急！谢谢", "耳机怎么配对"),
    ("訂單怎麼取消？", "订单怎么取消"),
]
DIFFERENT = [
    ("What does code 503 mean?", "What does code 530 mean?", "503 against 530"),
    ("Which rooms have a view?", "Which rooms do not have a view?", "only one is negated"),
    ("How do I show the toolbar?", "How do I hide the toolbar?", "opposite"),
    ("Trains from Leeds to York", "Trains from York to Leeds", "swapped roles"),
    ("Where is the station?", "How do I bake bread?", "one asks where"),
    ("Can I buy a ticket on the train?", "will you pay for a taxi if the last one is pulled", ""),
    ("why not?", "so what?", ""),
    ("😀", "🎉", "no words"),
    ("甘肃路桥集团第三工程有限公司", "仙剑奇侠传里的所有插曲", ""),
    ("发货", "积分", ""),
    ("平台上怎么买东西", "平台上怎么卖东西", "opposite"),
    ("我需要纸质发票", "我不需要纸质发票", "only one is negated"),
    ("麻雀用韩语怎么说", "茶杯用韩语怎么说", "麻雀 against 茶杯"),
]


@pytest.fixture(scope="module")
def scorer(resources):
    return Standalone.shipped(resources, None, Progress())


@pytest.mark.parametrize(("a", "b"), SAME)
def test_a_rewording_is_a_duplicate(scorer, a, b):
    assert scorer.compare([(a, b)])[0].duplicate


@pytest.mark.parametrize(("a", "b", "reason"), DIFFERENT)
def test_a_look_alike_is_not_and_says_why(scorer, a, b, reason):
    (found,) = scorer.compare([(a, b)])
    assert not found.duplicate
    assert any(reason in it for it in found.reasons)


def test_a_score_is_the_same_in_either_order_and_in_any_batch(scorer):
    texts = [text for pair in SAME + DIFFERENT for text in pair[:2]]
    chance = random.Random(0)
    pairs = [tuple(chance.sample(texts, 2)) for _ in range(40)] + SAME
    together = [it.score for it in scorer.compare(pairs)]
    alone = [scorer.compare([(b, a)])[0].score for a, b in pairs]
    assert alone == pytest.approx(together, abs=1e-3)


def test_a_question_is_known_in_the_other_language(scorer):
    english = "How do I cancel my order?"
    same, other = scorer.compare([(english, "怎么取消我的订单？"), (english, "今天天气怎么样？")])
    assert (same.duplicate, other.duplicate) == (True, False)


def test_the_document_that_answers_is_the_most_relevant(scorer):
    documents = ["Opening hours", "How do I get my money back?", "Where can I park?"]
    scores = scorer.relevance("I want a refund", documents)
    assert max(scores) == scores[1]
    assert sum(scores) <= 1.001
