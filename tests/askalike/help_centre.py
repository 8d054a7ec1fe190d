"""A small bank's FAQ, and files as its team would save them."""

import csv

BANK = {
    "password": ("How do I reset my password?", "Open Settings, then Security."),
    "lost": ("What should I do if I lose my card?", "Freeze it in the app and order another."),
    "hours": ("When are your branches open?", "From 9 to 5, Monday to Friday."),
    "abroad": ("Can I send money abroad?", "Yes, to 40 countries, for a fee of 1%."),
    "close": ("How do I close my account?", "Call us, and we will close it within a day."),
    "statement": ("Where can I download my statements?", "Under Documents, as PDF files."),
    "loan": ("How do I apply for a loan?", "Fill in the form under Borrowing."),
    "address": ("How do I change my home address?", "Edit it under Profile."),
    "interest": ("What is the interest rate on savings?", "3% a year, paid monthly."),
    "cheque": ("How do I pay in a cheque?", "Photograph it in the app."),
    "limit": ("How much cash can I withdraw a day?", "Up to 500 at any cash machine."),
    "fraud": ("How do I report a scam?", "Ring the number on the back of your card."),
}
CHINESE_BANK = {
    "密码": ("怎么修改登录密码？", "在设置里选择安全中心。"),
    "挂失": ("银行卡丢了怎么办？", "请立即在应用里挂失。"),
    "发票": ("如何开具发票？", "在账单页面申请。"),
    "利率": ("存款利率是多少？", "年利率为百分之三。"),
}


def rows(bank=BANK, *, ids=True):
    return [
        ({"id": name} if ids else {}) | {"question": question, "answer": answer}
        for name, (question, answer) in bank.items()
    ]


def saved(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def found(collection, query, **options):
    return [hit.id for hit in collection.search(query, **options).hits]


def records_of(collection):
    """With their revisions, so that any write shows."""
    return [collection.record(entry.id) for entry in collection.entries()]
