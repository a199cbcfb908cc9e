"""The kernels that turn the actor's outputs into actions."""

from walker_tui.networks.description import Architecture
from walker_tui.networks.policy_heads import CategoricalHead, GaussianHead
from walker_tui.structs import Source


def policy_head_kernel(architecture: Architecture) -> tuple[Source, dict[str, object]]:
    """The file, and its constants."""
    head, actions = architecture.policy_head, architecture.actor.outputs
    if isinstance(head, GaussianHead):
        squash = "TANH" if head.is_squashed else "IDENTITY"
        return "nn/gaussian.cl", {"ACTIONS": actions, "SQUASH": squash}
    if isinstance(head, CategoricalHead):
        return "nn/categorical.cl", {"ACTIONS": actions}
    raise ValueError(f"{type(head).__name__} has no kernel")
