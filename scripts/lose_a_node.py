"""Runs a sweep on a two-node Ray cluster, and kills one node while it trains.

    python scripts/lose_a_node.py SWEEP_FILE RUN_DIR

It moves itself into namespaces of its own, with loopback as the only network, because Ray probes
outside addresses. Everything that it starts ends with it.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

ISOLATED = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc"
ADDRESS = "127.0.0.1:6379"
RAY = str(Path(sys.executable).with_name("ray"))
NODE = ["start", "--block", "--num-cpus=1", "--object-store-memory=200000000"]
QUIET = {"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}


def wait_until(condition) -> None:
    deadline = time.monotonic() + 200
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the cluster did not get that far")
        time.sleep(0.1)


def processes_of(node: subprocess.Popen) -> list[psutil.Process]:
    return [psutil.Process(node.pid), *psutil.Process(node.pid).children(recursive=True)]


def runs_held(node: subprocess.Popen) -> set[str]:
    """The directories that it is training in."""
    held = set()
    for process in processes_of(node):
        with suppress(psutil.NoSuchProcess):
            held |= {file.path for file in process.open_files() if Path(file.path).name == ".lock"}
    return held


def has_raylet(node: subprocess.Popen) -> bool:
    with suppress(psutil.NoSuchProcess):
        return any(process.name() == "raylet" for process in processes_of(node))
    return False


def main(sweep_file: str, run_dir: str, scratch: str) -> int:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "TMPDIR": scratch, "RAY_TMPDIR": scratch}
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    own = "--node-ip-address=127.0.0.1"
    head = subprocess.Popen([RAY, *NODE, own, "--head", "--include-dashboard=false"], **QUIET)
    wait_until(lambda: has_raylet(head) or head.poll() is not None)
    if head.poll() is not None:
        return head.returncode
    second = subprocess.Popen([RAY, *NODE, own, f"--address={ADDRESS}"], stdout=subprocess.PIPE)
    next(line for line in second.stdout if b"runtime started" in line)

    flags = ["--run-dir", run_dir, "--ray", ADDRESS, "--no-ui"]
    sweep = subprocess.Popen([sys.executable, "-m", "walker_tui", "sweep", sweep_file, *flags])
    seen: set[str] = set()
    wait_until(lambda: seen.update(runs_held(second)) or len(seen) >= 2 or sweep.poll() is not None)
    if sweep.poll() is None:
        for process in processes_of(second):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        print("Killed the second node, in its second run", flush=True)
    return sweep.wait()


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        if os.getpid() == 1 and "ISOLATED" in os.environ:
            sys.exit("the new namespace has more than loopback")
        os.environ["ISOLATED"] = "1"
        os.execvp("unshare", [*ISOLATED.split(), sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sys.exit(main(sys.argv[1], sys.argv[2], folder))
