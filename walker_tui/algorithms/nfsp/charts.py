"""NFSP's charts, and what they mean."""

from walker_tui.plugins.base import ChartSpec, Explanation

AVERAGE_LOSS = Explanation(
    "The average policy learns to predict the moves that all the best responses so far have made. "
    "This is its cross-entropy on a sample of them.",
    "It levels off well above zero, because the best responses disagree. That disagreement is how "
    "the policy comes to mix its moves.",
    "Judge learning by the exploitability, and not by this loss.",
)
RESPONSE_LOSS = Explanation(
    "The best response learns what each move is worth against the present opponent. This is the "
    "squared error of those values.",
    "It levels off well above zero, because it cannot know the hidden cards.",
    "If it grows without end, lower the learning rate.",
)

CHARTS = (
    ChartSpec("Networks", "average_loss", "average policy's loss", AVERAGE_LOSS),
    ChartSpec("Networks", "response_loss", "best response's loss", RESPONSE_LOSS),
)
