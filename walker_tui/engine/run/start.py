"""A new run that starts with another's weights: `train --from`."""

from dataclasses import dataclass, replace
from pathlib import Path

from walker_tui.config.env_kwargs import is_argument
from walker_tui.config.request import Request, flattened
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import policy_in, saved_config
from walker_tui.envs.user_code import UserCode
from walker_tui.errors import InputError
from walker_tui.plugins import all_algorithms, task_for
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.opening import open_checkpoint

SHAPES_THE_WEIGHTS = (
    *("algorithm", "hidden", "activation"),
    *("torso", "convolutions", "normalise_observations"),
)


@dataclass(frozen=True)
class Start:
    path: Path
    checkpoint: Checkpoint
    policy: Policy

    @property
    def config(self) -> Config:
        return saved_config(self.checkpoint, self.path)

    @property
    def _network_keys(self) -> list[str]:
        return [*SHAPES_THE_WEIGHTS, *all_algorithms()[self.config.algorithm].network_keys]

    def check_networks(self, config: Config) -> None:
        stored, now = (flattened(each.model_dump(mode="json")) for each in (self.config, config))
        for key in self._network_keys:
            if now[key] != stored[key]:
                raise InputError(
                    f"{key} is {now[key]}, but the networks in {self.path} have {stored[key]}"
                )

    def request(self, wishes: Request) -> Request:
        """The networks are the checkpoint's, and so is the env unless another is asked for."""
        stored = flattened(self.config.model_dump(mode="json"))
        inherited = [*self._network_keys, "wrappers"]  # which shape what the networks observe
        if not wishes.names_env:
            variant_keys = task_for(stored["env"]).variant_keys
            inherited += ["env", *variant_keys, *filter(is_argument, stored)]
        wishes = replace(wishes, code=self.policy.recipe.code)
        request = wishes.resuming({key: stored[key] for key in inherited}, str(self.path))
        self.check_networks(request.config())
        exactly = {"start_from": Setting(str(self.path), "--from")}
        return replace(request, settings=request.settings | exactly)


def open_start(wishes: Request) -> Start | None:
    if (named := wishes.config().start_from) is None:
        return None
    origin = f"{wishes.settings['start_from'].origin}: start_from"
    return read_start(Path(named), origin, wishes.user_code)


def read_start(named: Path, origin: str, code: UserCode) -> Start:
    """A directory means its best checkpoint."""
    try:
        path = find_checkpoint(named.expanduser())
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error
    checkpoint = open_checkpoint(path)
    return Start(path, checkpoint, policy_in(checkpoint, path, code))


def with_start(wishes: Request) -> Request:
    start = open_start(wishes)
    return start.request(wishes) if start else wishes
