"""Every setting. Each can be given as an environment variable: `store` is `ASKALIKE_STORE`."""

from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_cache_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from ingest_plugins.resources import Resources
from mappings.connection import Connection
from mappings.errors import InputError


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASKALIKE_", env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The environment, overridden by whatever is given and is not None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            raise InputError(
                f"the setting {name} (ASKALIKE_{name.upper()}): {fault['msg']}"
            ) from None


class Settings(Environment):
    store: str = Field(".askalike", repr=False)  # A URL may hold a password.
    collection: str = "default"

    precision: float = Field(0.9, ge=0.5, le=1)
    depth: int = Field(10, ge=1, le=100)

    encoder: str | None = None
    minhash_relation: Literal["synonyms", "hypernyms", "hyponyms", "antonyms"] | None = None
    minhash_concepts: int | None = Field(None, ge=0, le=5)

    cache: Path = Field(default_factory=lambda: user_cache_path("askalike"))
    offline: bool = False
    hownet: Path | None = None

    engine_username: str | None = None
    engine_password: SecretStr | None = None
    engine_api_key: SecretStr | None = None
    engine_aws_region: str | None = None
    engine_aws_service: str = "es"
    engine_ca_file: Path | None = None
    engine_verify_tls: bool = True
    engine_timeout: float = Field(60, gt=0)
    shards: int = Field(1, ge=1)
    replicas: int | None = Field(None, ge=0)

    @property
    def resources(self) -> Resources:
        return Resources(
            self.cache.expanduser(), self.offline, self.hownet and self.hownet.expanduser()
        )

    @property
    def connection(self) -> Connection:
        values = (getattr(self, field.name) for field in fields(Connection))
        plain: list[Any] = [
            it.get_secret_value() if isinstance(it, SecretStr) else it for it in values
        ]
        return Connection(*plain)
