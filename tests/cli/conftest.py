import pytest
from helpers import POLE, as_flags, run_cli


@pytest.fixture(scope="session")
def seeds_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("seeds") / "[b]rün"
    flags = ["--seeds=1-3", "--cores=1", "--until=1000", f"--run-dir={directory}"]
    return directory, run_cli("train", *as_flags(POLE), *flags)
