import pytest
from helpers import TINY
from threadpoolctl import ThreadpoolController

import walker_tui
from walker_tui.api.blas_threads import one_blas_thread


@pytest.fixture
def threads(monkeypatch):
    """Reads NumPy's numbers of threads. They start at two, as they may in a user's script."""
    pools = ThreadpoolController().select(threading_layer="pthreads")
    if not len(pools):
        pytest.skip("this NumPy has no OpenBLAS with threads of its own")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    with pools.limit(limits=2):
        yield lambda: {pool["num_threads"] for pool in pools.info()}


def test_numpy_has_one_thread_during_a_run_and_gets_the_others_back_after_an_error(threads):
    def look(snapshot):
        raise LookupError(threads())

    with pytest.raises(LookupError, match=r"^\{1\}$"):
        walker_tui.train(TINY, callback=look)
    assert threads() == {2}


def test_the_users_own_number_is_kept(threads, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with one_blas_thread():
        assert threads() == {2}


def test_runs_that_overlap_leave_no_limit_behind(threads):
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
    assert threads() == {2}
