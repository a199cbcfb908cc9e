"""NumPy's idle threads spin, which takes the cores from the kernels.

The command limits them before NumPy is loaded. In a user's script it is too late for that.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For the whole process, unless the user has chosen a number."""
    openblas = ThreadpoolController().select(internal_api="openblas")
    pools = openblas.select(threading_layer="pthreads")  # OpenMP's threads are torch's too
    # A run that begins during another would put that run's limit back for good.
    is_limited = all(pool["num_threads"] == 1 for pool in pools.info())
    is_chosen = "OPENBLAS_NUM_THREADS" in os.environ
    with nullcontext() if is_limited or is_chosen else pools.limit(limits=1):
        yield
