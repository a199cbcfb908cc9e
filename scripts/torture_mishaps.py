"""The kinds of mishap. Each disturbs one round, and sees it to its end."""

import errno
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import psutil
from torture_checks import column, require, require_same_bits, saved_steps
from torture_round import COMMAND, Round, TooLate, runs_in

from walker_tui.runs.commands import Command, post_command

ASLEEP_SECONDS = 20
FULL_SECONDS = 1.0
SIDE_FILES = ("*.csv", "*.json", "config.yaml", "train.log", "events.*")


def kill_everything(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    ordeal.signal(_shuffled_tree(ordeal), signal.SIGKILL)
    ordeal.end()
    ordeal.finish()


def kill_the_parent(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    ordeal.signal(ordeal.tree()[:1], signal.SIGKILL)
    ordeal.end()
    ordeal.finish()


def signal_everything(ordeal: Round) -> None:
    """In any order, as Slurm and systemd do, and at any time up to the last stock test."""
    number = ordeal.random.choice([signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
    ordeal.start()
    ordeal.reach()
    if ordeal.random.random() < 0.5:
        _busy_players(ordeal)
    for process in _shuffled_tree(ordeal):
        ordeal.signal([process], number)
        time.sleep(ordeal.random.uniform(0, 0.05))
    ending = ordeal.end()
    if ending.status == 3:
        raise TooLate
    require(ending.status == 128 + number and not ending.errors, "it stops quietly")
    ordeal.finish()


def kill_a_stock_test(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    ordeal.signal(_busy_players(ordeal)[:1], signal.SIGKILL)
    ordeal.require_finished()


def kill_a_worker(ordeal: Round) -> None:
    """As the kernel does when memory runs out."""
    ordeal.start()
    ordeal.reach()
    ordeal.signal(ordeal.tree()[0].children(), signal.SIGKILL)
    ordeal.require_finished()


def rename_and_reuse_the_name(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    old, ordeal.folder = ordeal.folder, ordeal.folder.rename(ordeal.folder.with_name("renamed"))
    other = ["train", "--env=CartPole-v1", "--steps=8192", "--seed=99", f"--run-dir={old}"]
    ordeal.story.append("renamed, then " + " ".join(other))
    done = subprocess.run([*COMMAND, *other], capture_output=True, text=True)
    require(done.returncode == 0, f"another run takes the old name: {done.stderr}")
    ordeal.require_finished()
    require(runs_in(old) == [Path()] and not (old / "study.db").exists(), "it has no other's files")
    require(saved_steps(old) == max(column(old, "steps")) < 10_000, "it has no other's steps")


def resume_from_best(ordeal: Round) -> None:
    ordeal.has_usual_tests = False
    ordeal.start()
    ordeal.reach(most=0.1)
    post_command(ordeal.folder, Command("evaluate"))
    ordeal.wait_until((ordeal.folder / "best.safetensors").exists)
    tested = saved_steps(ordeal.folder)
    ordeal.wait_until(lambda: saved_steps(ordeal.folder) > tested)
    ordeal.reach(least=0.3, most=0.5)
    ordeal.signal(ordeal.tree()[:1], signal.SIGINT)
    ordeal.end()
    before = _contents(ordeal.folder)
    ordeal.start("train", "--resume", ordeal.folder / "best.safetensors")
    ending = ordeal.end()
    is_refused = ending.status == 2 and len(ending.errors) == 1
    require(is_refused or ending.status == 3, "it is refused in one line, or it trains elsewhere")
    require(_contents(ordeal.folder) == before, "the newer work is untouched")
    ordeal.finish()


def resume_when_finished(ordeal: Round) -> None:
    shutil.copytree(ordeal.subject.unbroken, ordeal.folder)
    ordeal.check_records()
    before = _contents(ordeal.folder)
    ordeal.finish()
    require(_contents(ordeal.folder) == before, "nothing is changed")


def damage_side_files(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    ordeal.signal(ordeal.tree()[:1], ordeal.random.choice([signal.SIGINT, signal.SIGKILL]))
    ordeal.end()
    ordeal.forget_side_files()
    for run in runs_in(ordeal.folder):
        (ordeal.folder / run / ".commands").mkdir(exist_ok=True)
        (ordeal.folder / run / ".commands/0.json").write_text('["sto')
    for pattern in SIDE_FILES:
        for file in sorted(ordeal.folder.rglob(pattern)):
            _damage(ordeal, file)
    compared = subprocess.run([*COMMAND, "compare", ordeal.folder], capture_output=True, text=True)
    require(compared.returncode == 0, f"compare reads it: {compared.stderr}")
    ordeal.finish()


def damage_the_kernel_cache(ordeal: Round) -> None:
    cache = ordeal.subject.unbroken.with_name("damaged cache")
    shutil.rmtree(cache, ignore_errors=True)
    shutil.copytree(os.environ["XDG_CACHE_HOME"], cache)
    files = sorted(file for file in cache.rglob("*") if file.is_file())
    require(files, "there is a cache to damage")
    for file in files:
        _damage(ordeal, file)
    ordeal.variables["XDG_CACHE_HOME"] = str(cache)
    ordeal.finish()


def suspend(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach(most=0.4)
    ordeal.signal(asleep := ordeal.tree(), signal.SIGSTOP)
    time.sleep(ASLEEP_SECONDS)
    ordeal.signal(asleep, signal.SIGCONT)
    ordeal.require_finished()
    for run in runs_in(ordeal.folder):
        gaps = [b - a for a, b in pairwise(column(ordeal.folder / run, "seconds"))]
        require(max(gaps) < 0.9 * ASLEEP_SECONDS, "time asleep is not counted")


def fill_the_disk_for_a_while(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach(most=0.4)
    with _full_disk(ordeal):
        time.sleep(FULL_SECONDS)
    ending = ordeal.end()
    if "space" not in ending.output and "full" not in ending.output:
        raise TooLate
    require(len(ending.errors) <= 1, "it says one line at most")
    if ending.status != 3:  # a run ended just then, or a sweep had a trial to record
        ordeal.start()
    ordeal.require_finished()


def fill_the_disk_for_good(ordeal: Round) -> None:
    ordeal.start()
    ordeal.reach()
    with _full_disk(ordeal):
        ending = ordeal.end()
    require(ending.status == 1 and len(ending.errors) == 1, "it fails in one line")
    if runs_in(ordeal.subject.unbroken) == [Path()]:
        named = map(Path, re.findall(r"/[^\s`';,:]+", ending.errors[0]))
        saves = [path / "last.safetensors" for path in named if path != ordeal.folder]
        rescued = next((save for save in saves if save.exists()), None)
        require(rescued, "the line names a rescue folder")
        for name in ("last.safetensors", "best.safetensors"):
            require_same_bits(rescued.with_name(name), ordeal.subject.unbroken / name)
    ordeal.finish()


def _shuffled_tree(ordeal: Round) -> list[psutil.Process]:
    tree = ordeal.tree()
    return ordeal.random.sample(tree, len(tree))


def _busy_players(ordeal: Round) -> list[psutil.Process]:
    """Waits for a stock test. Its children are those that have NumPy but not torch."""
    busy: list[psutil.Process] = []

    def look() -> bool:
        with suppress(psutil.NoSuchProcess):
            for child in ordeal.tree()[1:]:
                if child.status() == psutil.STATUS_RUNNING and not child.children():
                    libraries = Path(f"/proc/{child.pid}/maps").read_text()
                    busy.extend(
                        [child] if "numpy" in libraries and "torch" not in libraries else []
                    )
        return bool(busy)

    ordeal.wait_until(look, 0.005)
    return busy


def _contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def _damage(ordeal: Round, file: Path) -> None:
    content = file.read_bytes()
    middle = ordeal.random.randint(0, len(content))
    ways = {
        "left": content,
        "emptied": b"",
        "cut short": content[:middle],
        "zeroed at the end": content[:middle].ljust(len(content), b"\0"),
        "overwritten in part": content[:middle]
        + ordeal.random.randbytes(64)
        + content[middle + 64 :],
        "saved by Notepad": content.decode(errors="replace").replace("\n", "\r\n").encode("utf-16"),
        "removed": None,
    }
    way = ordeal.random.choice(list(ways))
    ordeal.story.append(f"{file.name} {way}")
    file.unlink()
    if ways[way] is not None:
        file.write_bytes(ways[way])


@contextmanager
def _full_disk(ordeal: Round) -> Iterator[None]:
    disk = ordeal.folder.parent
    require(disk.is_mount(), "the folder is on the script's own small file system")
    ordeal.story.append("the disk is full")
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as file:
        for _ in range(20):  # again and again, since a save that was under way frees its room
            try:
                while True:
                    file.write(bytes(65536))
            except OSError as error:
                require(error.errno == errno.ENOSPC, "the disk fills")
            time.sleep(0.01)
    try:
        yield
    finally:
        ballast.unlink()


ON_A_SMALL_DISK = (fill_the_disk_for_a_while, fill_the_disk_for_good)
FOR_ALL = (
    *(kill_everything, kill_the_parent, signal_everything, kill_a_stock_test),
    *(rename_and_reuse_the_name, resume_when_finished, damage_side_files, *ON_A_SMALL_DISK),
)
MISHAPS = {
    "run": (*FOR_ALL, resume_from_best, damage_the_kernel_cache, suspend),
    "seeds": (*FOR_ALL, kill_a_worker),
    "sweep": (*FOR_ALL, kill_a_worker),
}
