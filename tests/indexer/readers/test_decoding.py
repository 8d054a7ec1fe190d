import pytest

from mappings.errors import InputError
from tests.indexer.readers.files import CAFE, REFUND, answered, read


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"]
)
def test_chinese_is_read_in_any_usual_encoding(encoding):
    content = "问题\t答案\r\n" + "\t".join(REFUND) + "\r\n"
    assert answered("faq.txt", content.encode(encoding)) == [REFUND]


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        *((text, "gbk") for text in ["发票", "退款", "为什么", "联通", "花呗还款", "打开QQ号"]),
        *((text, "cp1252") for text in [CAFE[0], "What’s this", "£5", "Größe", "informação"]),
        *((text, "utf-8") for text in ["café", "£5", "да", "λόγος", "Azərbaycan", "😀"]),
    ],
)
def test_a_file_of_a_word_or_two_is_read_rightly(question, encoding):
    assert answered("faq.txt", f"{question}\n".encode(encoding)) == [(question, "")]


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("如何重設密碼？", "big5"),
        ("パスワードを忘れました", "cp932"),
        ("Как дела?", "cp1251"),
        ("What’s the café?", "mac_roman"),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(question, encoding):
    content = f"Why?\n{question}\n".encode(encoding)
    with pytest.raises(InputError, match=r"line 2 .* --encoding"):
        read("faq.txt", content)
    assert answered("faq.txt", content, encoding=encoding)[1] == (question, "")


def test_enough_traditional_chinese_is_recognised():
    questions = [f"請問第{number}筆訂單的發票應該怎麼開？" for number in range(20)]
    for encoding in ("gbk", "big5"):
        rows = answered("faq.txt", "\n".join(questions).encode(encoding))
        assert [question for question, _ in rows] == questions


def test_one_accent_far_down_decides_the_encoding():
    content = "Is this plain ASCII?\n" * 5_000 + CAFE[0]
    assert answered("faq.txt", content.encode("cp1252"))[-1] == (CAFE[0], "")


@pytest.mark.parametrize("first", [CAFE[0], REFUND[0]])
def test_utf8_with_a_foreign_line_is_refused_rather_than_garbled(first):
    with pytest.raises(InputError, match="line 2 is not in the encoding utf-8"):
        read("faq.txt", f"{first}\n".encode() + "Un café?\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("klingon", "unknown"), ("base64", "unknown"), ("ascii", "line 1 is not in the encoding")],
)
def test_a_wrong_encoding_flag_is_explained(encoding, message):
    with pytest.raises(InputError, match=message):
        read("faq.txt", CAFE[0], encoding=encoding)
