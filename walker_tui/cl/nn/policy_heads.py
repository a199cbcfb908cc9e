"""The kernels that turn the actor's outputs into actions."""

from itertools import accumulate

from walker_tui.networks.description import Architecture
from walker_tui.networks.policy_heads import as_product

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
