from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from walker_tui.cli.options import Env, PolicyName, Trust
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.user_code import trusting
from walker_tui.errors import InputError, WalkerError
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.files import check_writable, replacing


def run(
    checkpoint: Path | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    masked: bool = False,
    card: bool = False,
    policy_name: PolicyName = None,
    env: Env = None,
    trust: Trust = (),
) -> int:
    """Write a policy as one ONNX file, or as a folder with a model card.

    Parameters
    ----------
    checkpoint
        A file, or a run directory for its best checkpoint. By default the newest run.
    output
        The .onnx file or the card's folder. By default it lies beside the checkpoint.
    masked
        For discrete actions: take the legal moves as a second input, `action_mask`.
    card
        Write a folder for the Hugging Face Hub: the score, a video, the checkpoint and ONNX.
    """
    path = find_checkpoint(checkpoint)
    if card:
        from walker_tui.cli.card import check_folder, write_card
        from walker_tui.engine.evaluation.episodes import read_playable

        check_folder(folder := output or path.with_name("card"))
        policy, facts = read_playable(path, env, trusting(trust))
        write_card(
            path,
            policy.scoring(policy_name),
            facts,
            folder,
            partial(_write_all, policy, policy_name, masked),
        )
        return 0
    output = output or path.with_suffix(".onnx")
    if output.suffix.lower() != ".onnx":
        raise InputError(f"{output}: the name must end in .onnx, unless --card asks for a folder")
    check_writable(output)
    policy = read_policy(path, env, trusting(trust))
    for file, error in _write_all(policy, policy_name, masked, output).items():
        print(f"Wrote {file}. In onnxruntime its actions are within {error:.0e} of the policy's.")
    if policy.search.is_trained_with:
        print("It holds the bare network, which moves without a search.")
    return 0


def _write_all(policy: Policy, name: str | None, masked: bool, output: Path) -> dict[Path, float]:
    """Unless one is named, each of several policies gets a file with its name in it."""
    if name is not None or not policy.policy_names[1:]:
        return {output: _write_onnx(policy.of(name), masked, output)}
    files = {each: output.with_suffix(f".{each}.onnx") for each in policy.policy_names}
    return {file: _write_onnx(policy.of(each), masked, file) for each, file in files.items()}


def _write_onnx(policy: Policy, masked: bool, output: Path) -> float:
    """Returns how far its actions are from the policy's."""
    if masked and not policy.actions.choice_counts:
        raise InputError(f"--masked: {policy.env} has continuous actions")
    try:
        from walker_tui.viewers.onnx_file import largest_error, to_onnx
    except ModuleNotFoundError as error:
        raise WalkerError(f"export needs {error.name}: pip install onnx onnxruntime") from error
    model = to_onnx(policy, masked)
    error_found = largest_error(model, policy)
    with replacing(output) as draft:
        draft.write_bytes(model)
    return error_found
