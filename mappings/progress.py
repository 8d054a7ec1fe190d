"""How long work tells its caller what is going on."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

logger = logging.getLogger("askalike")

Step = TypeVar("Step")


class Progress:
    """Sends notes to the `askalike` logger and ignores the rest. Subclass it to show more."""

    def begin(self, stage: str, total: int | None = None) -> None:
        """A stage of `total` steps starts, and the one before it is over."""

    def advance(self, steps: int) -> None:
        """The current stage has done `steps` more."""

    def counted(self, steps: Iterable[Step]) -> Iterator[Step]:
        """The same steps, advancing by one for each."""
        for step in steps:
            self.advance(1)
            yield step

    def inform(self, message: str) -> None:
        """Something that the user may like to know."""
        logger.info(message)

    def note(self, message: str) -> None:
        """Something that the user should know."""
        logger.warning(message)
