from pathlib import Path

import pytest

from walker_tui.errors import InputError
from walker_tui.runs.deleting import delete_run


@pytest.mark.parametrize(
    ("run", "complaint"),
    [
        ("runs/linked", "runs/linked is a link"),
        ("runs/group/seed-1", "runs/group is a link"),
        ("archive", "holds another run"),
    ],
)
def test_a_run_that_is_kept_elsewhere_or_holds_others_is_spared(run, complaint):
    for folder in ("runs", "archive/seed-1"):
        Path(folder).mkdir(parents=True)
    (checkpoint := Path("archive/seed-1/last.safetensors")).touch()
    Path("runs/linked").symlink_to("../archive/seed-1")
    Path("runs/group").symlink_to("../archive")
    with pytest.raises(InputError, match=complaint):
        delete_run(Path(run))
    assert checkpoint.exists()
