"""ONNX Runtime, set up the same way for every model."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Unless this is set before it is imported, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def open_session(model: Path | bytes) -> Any:
    """A single-threaded session.

    Short texts gain nothing from threads inside a model, and spinning pools collapse when an
    engine shares the cores. `in_parallel` runs whole batches side by side instead.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would plan anew for every shape of batch.
    options.log_severity_level = 3
    source = model if isinstance(model, bytes) else str(model)
    return onnxruntime.InferenceSession(
        source,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Six times slower than its two parts.
    )


class _OneBlasThread(ContextDecorator):
    """Holds NumPy to one thread while any caller is inside, then gives the program its own back.

    On small matrices a pool gains nothing, and on busy cores it makes a search many times slower.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._controller: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    """Run work that releases the interpreter lock, on every core."""
    if len(tasks) <= 2:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, tasks))


def batches_of_one_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Indices in batches that need no padding, and so no mask, of about `tokens` each."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for length, group in groupby(order, key=lengths.__getitem__):
        indices, size = list(group), max(1, tokens // max(length, 1))
        for start in range(0, len(indices), size):
            yield indices[start : start + size]
