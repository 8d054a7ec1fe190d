"""The Celery app. A message holds a collection's name, and nothing that could be lost with it."""

import logging
import uuid
from typing import Any

from celery import Celery, signals
from kombu.exceptions import OperationalError
from redis import RedisError

from askalike.jobs.backlog import PAUSE_SECONDS, Backlog, Turn
from askalike.jobs.settings import JobSettings
from askalike.settings import Settings

logger = logging.getLogger("askalike.jobs")

QUEUE, TAKE_TURN, TICK = "askalike", "askalike.take_turn", "askalike.tick"

_MOST_WAKES = 32  # Each one goes on until the collection has no work left.
_PATIENCE = 30  # Pauses: together longer than a dead worker's lease, and than a tick.
_BROKER_SECONDS = 3


class Workers:
    """Models load at a worker's first job, after the fork: their runtimes hang across one."""

    def __init__(self, settings: Settings, job_settings: JobSettings) -> None:
        self.backlog = Backlog(settings, self.wake)
        self.app = app = Celery("askalike", broker=job_settings.broker, set_as_current=False)
        app.conf.update(
            accept_content=["json"],
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_acks_late=True,
            task_reject_on_worker_lost=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_proc_alive_timeout=60,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_transport_options={"socket_connect_timeout": _BROKER_SECONDS, "max_retries": 0},
            beat_schedule={
                "tick": {
                    "task": TICK,
                    "schedule": job_settings.tick,
                    "options": {"expires": 10 * job_settings.tick},
                }
            },
        )

        def take_turn(name: str, patience: int = _PATIENCE) -> None:
            turn = self.backlog.take_turn(name)
            if turn is Turn.WORKED:  # To the back of the queue, so that collections take turns.
                self.wake(name, 1)
            elif turn is Turn.WAITING and patience:
                app.send_task(TAKE_TURN, [name, patience - 1], countdown=PAUSE_SECONDS)

        def tick(*, scheduled: bool = True) -> None:
            self.backlog.tick(job_settings.schedule if scheduled else {})

        app.task(take_turn, name=TAKE_TURN, shared=False)
        app.task(tick, name=TICK, shared=False)
        signals.worker_ready.connect(self._resume)

    def wake(self, name: str, parts: int) -> None:
        """Those in the queue count, or a stream of bulks would bury other collections' wakes."""
        mark = f"wake:{name}:"
        try:
            with self.app.producer_or_acquire() as producer:
                queue = producer.channel.client.lrange(QUEUE, 0, -1)
            queued = sum(mark.encode() in message for message in queue)
            for _ in range(min(parts, _MOST_WAKES - queued)):
                self.app.send_task(TAKE_TURN, [name], task_id=f"{mark}{uuid.uuid4()}")
        except (OperationalError, RedisError):
            logger.warning("%s: the broker is down; jobs wait for the scheduler's next tick", name)

    def _resume(self, **_: Any) -> None:
        logger.info("The worker is ready.")
        self.app.send_task(TICK, kwargs={"scheduled": False})
