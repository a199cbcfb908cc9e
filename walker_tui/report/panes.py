"""The labelled figures of a run. The app and the page only lay them out."""

import time
from datetime import datetime
from typing import Literal, NamedTuple

from walker_tui.cl.usage import DeviceUsage, LayerUsage
from walker_tui.plugins import all_algorithms, task_for
from walker_tui.plugins.algorithm import Tunable
from walker_tui.plugins.task import Rows
from walker_tui.report import facts
from walker_tui.report.formats import MISSING, count, counted, duration, figure, percent_done, size
from walker_tui.runs.snapshot import Snapshot

Tone = Literal["", "strong", "quiet", "good", "bad", "warning", "busy"]
STATE_TONES: dict[str, Tone] = {
    "training": "good",
    "passed": "good",
    "finished": "good",
    "failed": "bad",
    "dead": "bad",
    "paused": "warning",
    "testing": "busy",
}
DEVICE_TITLE, MEMORY_TITLE = "Device", "Cache and memory"
VALIDATION_TITLE = "Kernels against torch"


class Entry(NamedTuple):
    label: str
    text: str
    tone: Tone = ""
    share: float | None = None  # of a bar that goes with it


def _entries(rows: Rows) -> list[Entry]:
    return [Entry(label, text) for label, text in rows]


def state_entry(state: str) -> Entry:
    return Entry("State", state, STATE_TONES.get(state, "quiet"))


def all_tunables() -> dict[str, Tunable]:
    """Every algorithm's, by config key. `Snapshot.tunables` says which of them a run has."""
    algorithms = all_algorithms().values()
    return {tunable.key: tunable for algorithm in algorithms for tunable in algorithm.tunables}


def progress_title(snapshot: Snapshot) -> str:
    """It tells of changes too, whose rows a small pane has no room for."""
    changes = f", with {counted(len(snapshot.changes), 'change')}" if snapshot.changes else ""
    return f"{'Result' if snapshot.is_over else 'Progress'}{changes}"


def budget_entry(snapshot: Snapshot) -> Entry:
    return Entry("Budget", percent_done(snapshot.budget_used), share=snapshot.budget_used)


def _score_entries(snapshot: Snapshot) -> list[Entry]:
    best, solved = snapshot.best, snapshot.solved
    score = Entry("Stock score", "not tested yet")
    if best:
        score = Entry(facts.score_title(best), facts.with_spread(snapshot, best), "strong")
    if record := facts.record_rows(snapshot):
        return [score, *_entries(record)]
    when = solved and f"{duration(solved.seconds)}, {count(solved.steps)} steps"
    entries = [
        score,
        Entry("Solved", when, "good") if when else Entry("Solved", facts.unsolved(snapshot)),
    ]
    if best and best.device_mean is not None:
        entries.append(Entry("Device score", facts.run_score(snapshot, best.device_mean)))
    return entries


def progress_entries(snapshot: Snapshot) -> list[Entry]:
    """Those that matter most come first, since a small pane has room for only a few."""
    budget = f" of {count(snapshot.step_budget)}" if snapshot.step_budget else ""
    left = "" if snapshot.seconds_left is None else f", {duration(snapshot.seconds_left)} left"
    return [
        Entry("Steps", f"{count(snapshot.steps)}{budget}"),
        Entry("Steps/s", count(facts.speed(snapshot))),
        Entry("Time", f"{duration(facts.elapsed(snapshot))}{left}"),
        *_score_entries(snapshot),
        Entry("Episodes", f"{snapshot.episodes:,}"),
        *_entries(task_for(snapshot.env).progress_rows(snapshot.metrics)),
        *_entries(facts.change_rows(snapshot)),
    ]


def setting_entries(snapshot: Snapshot) -> list[Entry]:
    tunables = (each for each in all_tunables().values() if each.key in snapshot.tunables)
    return [
        Entry("Learning rate", figure(snapshot.metrics.get("lr"), ".2e")),
        *(Entry(each.label, f"{snapshot.tunables[each.key]:g}") for each in tunables),
        Entry("Directory", snapshot.run_dir or MISSING),
    ]


def device_entries(snapshot: Snapshot) -> list[Entry]:
    platform = snapshot.platform
    if platform is None:
        return [Entry("Device", MISSING if snapshot.is_over else "choosing one", "quiet")]
    return [
        Entry("Device", platform.device),
        Entry("Learner", platform.backend),
        Entry("Physics", platform.env_backend),
        Entry("CPU", f"{snapshot.cpu_percent:.0f}% of a core"),
    ]


def _layer_rows(layers: LayerUsage, brief: bool) -> Rows:
    on_device = layers.opencl_calls / max(layers.opencl_calls + layers.torch_calls, 1)
    if brief:
        return [("Layers", f"{on_device:.0%} on OpenCL")]
    rows = [("Layers", f"{on_device:.0%} OpenCL, {1 - on_device:.0%} torch")]
    for name, cache in (("Weights", layers.weights), ("Scratch", layers.scratch)):
        rows += [
            (name, f"{size(cache.bytes)}, {count(cache.evictions)} evicted"),
            ("", f"{count(cache.hits)} hits, {count(cache.misses)} misses"),
        ]
    return rows


def _usage_rows(usage: DeviceUsage, brief: bool) -> Rows:
    held = ("Device", size(sum(usage.bytes_by_purpose.values())))
    if brief:
        return _layer_rows(usage.layers, brief) if usage.layers else [held]
    reused = usage.pool_reuses / max(usage.pool_requests, 1)
    return [
        *(_layer_rows(usage.layers, brief) if usage.layers else []),
        ("Kernel cache", f"{size(usage.kernel_cache_bytes)}, {usage.programs} in use"),
        ("Buffer pool", f"{size(usage.pool_bytes)}, {reused:.0%} reused"),
        held,
    ]


def memory_entries(snapshot: Snapshot, brief: bool = False) -> list[Entry]:
    process = size(snapshot.process_bytes) if snapshot.process_bytes else MISSING
    usage = _usage_rows(snapshot.usage, brief) if snapshot.usage else []
    return _entries([("Process", f"{process}, CPU {snapshot.cpu_percent:.0f}%"), *usage])


def purpose_entries(snapshot: Snapshot) -> list[Entry]:
    """What the device's memory holds."""
    held = snapshot.usage.bytes_by_purpose if snapshot.usage else {}
    return [Entry(purpose, size(byte_count)) for purpose, byte_count in held.items()]


def validation_entries(snapshot: Snapshot) -> list[Entry]:
    validation, checked_at = snapshot.validation, snapshot.validation.checked_at
    return [
        state_entry(validation.state),
        Entry("Checked", f"{duration(time.time() - checked_at)} ago" if checked_at else MISSING),
        Entry("Checks", str(validation.checks)),
        Entry("Worst error", figure(validation.worst_error, ".1e")),
        Entry("in", validation.worst_quantity or MISSING),
    ]


def phase_entries(snapshot: Snapshot) -> list[Entry]:
    total = sum(snapshot.phase_seconds.values()) or 1.0
    return [
        Entry(phase.capitalize(), f"{seconds:8.1f} s {seconds / total:4.0%}", share=seconds / total)
        for phase, seconds in snapshot.phase_seconds.items()
    ]


def event_entries(snapshot: Snapshot) -> list[Entry]:
    """Newest first."""
    return [
        Entry(
            f"{datetime.fromtimestamp(notice.time):%H:%M:%S}",
            notice.text,
            "warning" if notice.is_warning else "",
        )
        for notice in reversed(snapshot.notices)
    ]


def warnings(snapshot: Snapshot) -> list[str]:
    """Newest first. A warning lasts, and a diagnosis stays while it holds."""
    lasting = (notice.text for notice in reversed(snapshot.notices) if notice.is_warning)
    return [text for text in (snapshot.diagnosis, facts.cut_episodes(snapshot), *lasting) if text]
