"""Rainbow's charts, and what they mean."""

from walker_tui.plugins.base import ChartSpec, Explanation

MEAN_VALUE = Explanation(
    "The network predicts the discounted reward that will follow each action. This is the mean of "
    "the targets that it learns from.",
    "It rises smoothly as play improves, and then levels off.",
    "If it rises while the return does not, the values are too hopeful. Lower the learning rate.",
)
BEYOND_RANGE = Explanation(
    "The network can only predict values between rainbow.min_value and rainbow.max_value. This is "
    "the share of the targets that fell outside them.",
    "It stays near zero.",
    "If it does not, widen that range or lower reward.scale.",
)
EXPLORATION = Explanation(
    "This is how much the policy explores. It is the size of the noise in its weights, or else "
    "epsilon, the chance of a random action.",
    "It falls as training goes on.",
    "If the return stalls early, raise rainbow.initial_noise or rainbow.last_epsilon.",
)
REPLAY_SIZE = Explanation(
    "The replay buffer keeps past steps, so that each can be learned from many times. This is how "
    "many it holds.",
    "It rises to rainbow.buffer_size. From then on, new steps replace the oldest.",
    "If the policy forgets what it had learned, try a larger buffer.",
)

CHARTS = (
    ChartSpec("Losses", "value_loss", "value"),
    ChartSpec("Values", "mean_value", "mean value", MEAN_VALUE),
    ChartSpec("Values", "beyond_range", "beyond the range", BEYOND_RANGE),
    ChartSpec("Explore", "exploration", "noise or epsilon", EXPLORATION),
    ChartSpec("Explore", "replay_size", "in the buffer", REPLAY_SIZE),
)
