"""How long work tells its caller what is going on."""

import logging

logger = logging.getLogger("askalike")


class Progress:
    """Sends notes to the `askalike` logger and ignores the rest. Subclass it to show more."""

    def begin(self, stage: str, total: int | None = None) -> None:
        """A stage of `total` steps starts, and the one before it is over."""

    def advance(self, steps: int) -> None:
        """The current stage has done `steps` more."""

    def inform(self, message: str) -> None:
        """Something that the user may like to know."""
        logger.info(message)

    def note(self, message: str) -> None:
        """Something that the user should know."""
        logger.warning(message)
