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
    unlimited = [pool["filepath"] for pool in pools.info() if pool["num_threads"] > 1]
    is_chosen = "OPENBLAS_NUM_THREADS" in os.environ
    with nullcontext() if is_chosen else pools.select(filepath=unlimited).limit(limits=1):
        yield
