"""The kernels that turn the actor's outputs into actions."""

from itertools import accumulate

from walker_tui.networks.description import Architecture
from walker_tui.networks.policy_heads import CategoricalHead, GaussianHead, as_product
from walker_tui.structs import Source

DISTRIBUTIONS = "nn/distributions.cl"


def distribution_defines(architecture: Architecture) -> dict[str, object]:
    head = as_product(architecture.policy_head, architecture.actor.outputs)
    return {
        "CHOICES": len(head.choice_counts),
        "CHOICE_OFFSETS": [0, *accumulate(head.choice_counts)],
        "LOGITS": sum(head.choice_counts),
        "MEANS": head.gaussian.size,
        "SQUASH": "TANH" if head.gaussian.is_squashed else "IDENTITY",
    }


def acting_kernel(architecture: Architecture) -> Source:
    """It follows `DISTRIBUTIONS`."""
    head = architecture.policy_head
    if isinstance(head, GaussianHead):
        return "nn/gaussian.cl"
    if isinstance(head, CategoricalHead):
        return "nn/categorical.cl"
    raise ValueError(f"{type(head).__name__} has no kernel")
