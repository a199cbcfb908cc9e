from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from walker_tui.engine.policy import read_policy
from walker_tui.envs.actions import Choices
from walker_tui.errors import InputError, WalkerError
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.files import check_writable, replacing


def run(
    checkpoint: Path | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    masked: bool = False,
) -> int:
    """Write a policy as one ONNX file: input `obs`, output `action`.

    Parameters
    ----------
    checkpoint
        A file, or a run directory for its best checkpoint. By default the newest run.
    output
        The .onnx file to write. By default it lies beside the checkpoint.
    masked
        For discrete actions: take the legal moves as a second input, `action_mask`.
    """
    path = find_checkpoint(checkpoint)
    output = output or path.with_suffix(".onnx")
    if output.suffix.lower() != ".onnx":
        raise InputError(f"{output}: the name must end in .onnx")
    check_writable(output)
    policy = read_policy(path)
    if masked and not isinstance(policy.actions, Choices):
        raise InputError(f"--masked: {policy.env} has continuous actions")
    try:
        from walker_tui.viewers.onnx_file import largest_error, to_onnx
    except ModuleNotFoundError as error:
        raise WalkerError(f"export needs {error.name}: pip install onnx onnxruntime") from error
    model = to_onnx(policy, masked)
    error_found = largest_error(model, policy)
    with replacing(output) as draft:
        draft.write_bytes(model)
    print(
        f"Wrote {output}. In onnxruntime its actions are within {error_found:.0e} of the policy's."
    )
    return 0
