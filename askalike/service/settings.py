"""The service's own settings."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json, SecretStr
from pydantic_settings import NoDecode

from askalike.jobs.settings import JobSettings


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()  # A secret that comes from a file ends in a newline.
    if not text or not all("!" <= character <= "~" for character in text):
        raise ValueError("a key is ASCII letters, digits and punctuation, without spaces")
    return SecretStr(text)


Secret = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]


class Key(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    key: Secret
    access: Literal["read", "write"] = "read"
    collections: frozenset[str] | None = None
    """None for all."""


class ServiceSettings(JobSettings):
    api_key: Secret | None = None
    read_key: Secret | None = None
    keys: Annotated[Json[list[Key]] | list[Key], NoDecode] = Field([], union_mode="left_to_right")
    origins: Annotated[Json[list[str]] | list[str], NoDecode] = Field(
        [], union_mode="left_to_right"
    )
    """Those whose web pages may call the service."""

    most_requests: int = Field(256, ge=1)
    """In progress at once, in each process."""
    refit_after: float = Field(5, ge=0)
    """Seconds from substantial writes to the refit."""
    record_unanswered: bool = False
    """Keep the queries that get no answer, for `gaps`."""

    @property
    def all_keys(self) -> list[Key]:
        writer = [Key(key=self.api_key, access="write")] if self.api_key else []
        reader = [Key(key=self.read_key)] if self.read_key else []
        return [*writer, *reader, *self.keys]
