"""What a session is to do, and where. Making a plan writes nothing."""

from dataclasses import dataclass
from pathlib import Path

from walker_tui.config.request import Request
from walker_tui.engine.run.resume import Resumption, open_resumption
from walker_tui.runs.directory import check_vacant


@dataclass(frozen=True)
class RunPlan:
    request: Request
    run_dir: Path | None = None  # None asks for a new one under ./runs
    resumption: Resumption | None = None
    continues_in_place: bool = False


def plan_run(request: Request, run_dir: Path | None, resume: Path | None) -> RunPlan:
    """With `resume`, the request holds only what should differ from the checkpoint's."""
    resumption = open_resumption(resume) if resume else None
    if resumption:
        request = resumption.request(request)
        if resumption.is_at_home(run_dir):
            return RunPlan(request, resumption.path.parent, resumption, continues_in_place=True)
    if run_dir:
        check_vacant(run_dir)
    return RunPlan(request, run_dir, resumption)
