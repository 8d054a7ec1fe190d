import numpy  # noqa: F401  Loads the library that is limited.
from threadpoolctl import threadpool_info, threadpool_limits

from ingest_plugins.runtime import one_blas_thread


def fewest_threads():
    return min(it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas")


def test_numpy_has_one_thread_until_the_last_caller_leaves():
    with threadpool_limits(2, user_api="blas"):
        before = fewest_threads()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert fewest_threads() == 1
        assert fewest_threads() == before
