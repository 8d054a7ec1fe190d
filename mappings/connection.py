"""Where a store is, and how to be let in."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Connection:
    """Each field is the setting of the same name. All but the first are for engines only."""

    store: str
    """A folder, or the URLs of an engine's nodes with commas between them."""
    engine_username: str | None = None
    engine_password: str | None = None
    engine_api_key: str | None = None
    engine_aws_region: str | None = None
    engine_aws_service: str = "es"
    engine_ca_file: Path | None = None
    engine_verify_tls: bool = True
    engine_timeout: float = 60.0
    shards: int = 1
    replicas: int | None = None
    """None keeps one replica wherever the cluster has a second node."""

    def __repr__(self) -> str:
        return "Connection(...)"  # A URL may hold a password.
