import pytest

from mappings.errors import InputError
from tests.indexer.readers.files import CAFE, REFUND, RESET, answered, read, skipped, understood


def each(template):
    return "".join(template.format(q=question, a=answer) for question, answer in (RESET, CAFE))


MARKED = [
    "Q: {q}\nA: {a}\n",
    "Q: {q}\n\nA: {a}\n\n",
    "Question 1:\n{q}\nAnswer 1:\n{a}\n\n",
    "问：{q}\n答：{a}\n",
    "Q1. {q}\nA1. {a}\n",
    "1. Q: {q}\n   A: {a}\n",
    "Q: {q}\n{a}\n\n",
    "Q: {q}\nA: {a}\n---\n",
    "**Q:** {q}\n**A:** {a}\n\n",
    "**Q: {q}**\n\nA: {a}\n\n",
    "Q: {q} A: {a}\n",
    "Q:\n{q}\n\n{a}\n",
    "{q}\n{a}\n\n",
]
MARKDOWN = [
    "# {q}\n{a}\n",
    "### **{q}**\n{a}\n\n",
    "## 12. {q} {{#anchor}}\n\n{a}\n\n---\n\n",
    '## <a name="x"></a>[{q}](#x)\n{a}\n',
    "## Q: {q}\nA: {a}\n",
    "## Question\n{q}\n## Answer\n{a}\n",
    "## Q1\n{q}\n\n{a}\n",
    "##{q}\n{a}\n",
    "##\xa0{q}\n{a}\n",
    "{q}\n-----\n{a}\n\n",
    "**{q}**\n{a}\n\n",
    "- **{q}** {a}\n",
    "<details>\n<summary><b>{q}</b></summary>\n\n{a}\n</details>\n\n",
]


@pytest.mark.parametrize("template", MARKED)
@pytest.mark.parametrize("name", ["faq.txt", "faq.md"])
def test_questions_and_answers_are_read_from_their_lines(name, template):
    assert answered(name, each(template)) == [RESET, CAFE]


@pytest.mark.parametrize("template", MARKDOWN)
def test_markdown_questions_are_read_in_any_dress(template):
    assert answered("faq.md", each(template)) == [RESET, CAFE]


def test_a_markdown_table_is_a_table():
    content = "# FAQ\n\n| Question | Answer |\n| --- | --- |\n" + each("| {q} | {a} |\n")
    assert answered("faq.md", content) == [RESET, CAFE]


PAGE = """---
title: Help
---
# Help

## Account

### How do I sign in?
Run:

```sh
# Is this a heading?
Q: no
```

#### Still stuck?
Write to us.

### Closing an account
Open *Settings*.

## What is List<T>?
A type.

## 订单

### 怎么申请退款？
在订单页面点击退款。

### 能开发票吗

## Need more help?
Call us.
"""


@pytest.mark.parametrize("name", ["faq.md", "stdin"])
def test_sections_are_categories_and_what_is_under_a_question_is_its_answer(name):
    rows = read(name, PAGE)
    assert [(row.questions[0], row.metadata.get("category")) for row in rows] == [
        ("How do I sign in?", "Account"),
        ("Closing an account", "Account"),
        ("What is List<T>?", None),
        (REFUND[0], "订单"),
        ("能开发票吗", "订单"),
    ]
    assert rows[0].place == f"{name}, line 8"
    assert rows[0].answer == PAGE[PAGE.index("Run:") : PAGE.index("\n\n### Closing")]


def test_text_that_is_in_no_entry_is_named():
    assert "left out at 'Need more help?'" in understood("faq.md", PAGE)
    assert "below 'Our FAQ'" in understood("faq.txt", "Our FAQ\n" + each(MARKED[0]))
    assert skipped("faq.txt", "Who?\nA: Me\n" + each(MARKED[0])) == [
        "faq.txt, line 2: it is an answer with no question above it"
    ]


def test_headings_need_no_question_mark():
    content = "# Help\n## Refunds\nAsk us.\n## Invoices\nBy mail.\n"
    assert answered("faq.md", content) == [("Refunds", "Ask us."), ("Invoices", "By mail.")]


def test_markdown_with_no_questions_is_refused():
    with pytest.raises(InputError, match="--format text"):
        read("notes.md", "Just a note.\n")


@pytest.mark.parametrize("name", ["faq.txt", "stdin"])
def test_plain_text_is_a_question_a_line(name):
    lines = ["Hi, how do I pay?", '"Save" fails, why', "null", "My card is blocked.", "退款"]
    assert answered(name, "\n\n".join(lines)) == [(line, "") for line in lines]


def test_a_stray_marker_does_not_turn_a_list_into_one_answer():
    lines = ["Q: why?", "A: drive is not found", *(f"What is error {code}?" for code in range(9))]
    assert len(read("posts.txt", "\n".join(lines))) == len(lines)


def test_lines_that_may_be_answers_or_more_questions_need_a_flag():
    content = "How do I pay?\nMy card failed.\nWhy?\nI lost it.\nHelp me\nThe app is broken.\n"
    with pytest.raises(InputError, match="--format text"):
        read("posts.txt", content)
    assert len(read("posts.txt", content, format="text")) == 6


def test_an_open_code_fence_does_not_swallow_the_questions_below():
    with pytest.raises(InputError, match="line 2: a code fence is not closed"):
        read("faq.md", "## How?\n```\nrun\n## Who?\nMe")
    assert answered("faq.md", "## How?\n```\n## run\n```") == [("How?", "```\n## run\n```")]


def test_bold_questions_inside_answers_stay_there():
    content = "## Why?\n**Really?** Yes.\n\n**Sure?** Yes.\n\n**Truly?** Yes.\n## How?\nSo.\n"
    assert [question for question, _ in answered("faq.md", content)] == ["Why?", "How?"]


def test_unnamed_text_that_may_be_a_table_needs_a_flag():
    with pytest.raises(InputError, match=r"--format csv .* --format text"):
        read("stdin", "你好,怎么退款\n请问,如何开票\n")
