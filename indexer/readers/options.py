"""What a user can settle about a file. Every field is a flag of the same name."""

from dataclasses import dataclass

FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
}
FORMATS = tuple(dict.fromkeys(FORMAT_OF_SUFFIX.values()))


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """None leaves a choice to the reader. A column is a name, or a number from 1."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool | None = None
    question_column: str | None = None
    answer_column: str | None = None
    body_column: str | None = None
    id_column: str | None = None
    accept_access_lists: bool = False
    """Take Kendra rows that have access lists as public."""

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the user chose, by role."""
        chosen = {
            "question": self.question_column,
            "answer": self.answer_column,
            "body": self.body_column,
            "id": self.id_column,
        }
        return {role: column for role, column in chosen.items() if column is not None}

    @property
    def has_header(self) -> bool | None:
        """To name a column is to say that there is a header."""
        is_named = any(not column.isdecimal() for column in self.columns.values())
        return True if self.header is None and is_named else self.header


NO_OPTIONS = ReadOptions()
