"""What the clock and the processor's meter make of the system's times."""

from types import SimpleNamespace

import pytest

from walker_tui.engine import clock
from walker_tui.engine.run import cpu_meter


@pytest.mark.parametrize(("gap", "work", "counted"), [(600, 0.1, 0.1), (5, 5, 5), (0.3, 0, 0.3)])
def test_a_gap_in_which_nothing_ran_is_not_counted(monkeypatch, gap, work, counted):
    monkeypatch.setattr(clock, "Thread", lambda **_: SimpleNamespace(start=list))
    times = {"wall": 0.0, "work": 0.0}
    awake = clock.AwakeTime(lambda: times["wall"], lambda: times["work"])
    times |= {"wall": gap, "work": work}
    assert awake.seconds() == pytest.approx(counted)


def test_the_processors_share_counts_children_and_needs_enough_time(monkeypatch):
    readings = iter([{None: 1.0}, {None: 1.25, 7: 0.5}])
    moments = iter([0.0, 0.002, 1.0])
    monkeypatch.setattr(cpu_meter, "_seconds_by_pid", lambda: next(readings))
    monkeypatch.setattr(cpu_meter, "awake_seconds", lambda: next(moments))
    meter = cpu_meter.CpuMeter()
    assert [meter.percent(), meter.percent()] == [0, 75]
