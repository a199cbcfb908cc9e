"""What a session is to do, and where. Making a plan writes nothing."""

from dataclasses import dataclass, replace
from pathlib import Path

from walker_tui.config.request import Request
from walker_tui.engine.run.resume import Resumption, open_resumption
from walker_tui.engine.run.start import Start, open_start
from walker_tui.errors import InputError
from walker_tui.runs.directory import LAST, check_vacant
from walker_tui.runs.folder import Folder
from walker_tui.runs.writer import RunDirectory

Version = tuple[int, int] | None  # of a file: it changes with each save


@dataclass(frozen=True)
class RunPlan:
    request: Request
    # A directory that exists is held from now on. None asks for a new one under ./runs.
    place: Folder | Path | None = None
    resumption: Resumption | None = None
    continues_in_place: bool = False
    last_version: Version = None
    remark: str | None = None
    start: Start | None = None

    def claim_directory(self) -> RunDirectory:
        """Seconds have passed since the plan was made, so it looks again once it has the lock."""
        directory = RunDirectory(self.place)
        try:
            if not self.continues_in_place:
                check_vacant(directory.path)
            elif _version(directory.path / LAST) != self.last_version:
                raise InputError(f"{directory.path} was saved again meanwhile: try once more")
        except InputError:
            directory.close()
            raise
        return directory


def plan_run(request: Request, run_dir: Path | None, resume: Path | None) -> RunPlan:
    """With `resume`, the request holds only what should differ from the checkpoint's."""
    if resume is None:
        start = open_start(request)
        return RunPlan(start.request(request) if start else request, _vacant(run_dir), start=start)
    version = _version((resume if resume.is_dir() else resume.parent) / LAST)
    resumption = open_resumption(resume, request.user_code)
    request, home = resumption.request(request), resumption.home
    if not home or (run_dir or home).resolve() != home.resolve():
        return RunPlan(request, _vacant(run_dir), resumption)
    work = resumption.work_in_the_way()
    if not (work or resumption.trouble or resumption.path.name == LAST):
        newest = open_resumption(
            home, request.code
        )  # if whole, it is the same state with the whole record
        resumption = replace(resumption, trouble=newest.trouble) if newest.trouble else newest
        work = resumption.work_in_the_way()
    if work:
        problem = f"{home} holds {work}, which going on from {resumption.path.name} would replace"
        if run_dir:
            raise InputError(f"{problem}: choose another --run-dir")
        return RunPlan(request, None, resumption, remark=f"{problem}, so this is a new run")
    return RunPlan(request, Folder(home), resumption, True, version)


def _vacant(run_dir: Path | None) -> Folder | Path | None:
    if run_dir is None:
        return None
    check_vacant(run_dir)
    return Folder(run_dir) if run_dir.is_dir() else run_dir


def _version(file: Path) -> Version:
    if not file.is_file():
        return None
    status = file.stat()
    return status.st_ino, status.st_mtime_ns
