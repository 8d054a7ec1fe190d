"""The settings that the service, the workers and the scheduler share."""

from pydantic import Field, NonNegativeFloat

from askalike.settings import Environment

_DAY = 86_400
_LONGEST_TICK = 30.0


class JobSettings(Environment):
    broker: str | None = Field(None, repr=False, pattern=r"^rediss?://")

    # Seconds between two runs on a collection; 0 for never.
    maintain_every: NonNegativeFloat = 900
    sync_every: NonNegativeFloat = 60
    duplicates_every: NonNegativeFloat = _DAY
    cluster_every: NonNegativeFloat = _DAY

    @property
    def schedule(self) -> dict[str, float]:
        """By kind of job."""
        every = ((name.removesuffix("_every"), it) for name, it in self if name.endswith("_every"))
        return {kind: seconds for kind, seconds in every if seconds}

    @property
    def tick(self) -> float:
        """Seconds between two looks at the schedule."""
        return min([_LONGEST_TICK, *(seconds / 2 for seconds in self.schedule.values())])
