"""The charts of AlphaZero and MuZero, and what they mean."""

from walker_tui.plugins.base import ChartSpec, Explanation

SEARCH_LOSS = Explanation(
    "The search finds better probabilities for the moves than the network's own, and the network "
    "learns to predict them. This is how far it is from them, as a KL divergence.",
    "It falls at first and then levels off, because a better network also makes a better search.",
    "If it jumps up and stays there, press l and lower the learning rate.",
)
MODEL_LOSS = Explanation(
    "MuZero learns a model that predicts each move's reward, whose turn follows, when the episode "
    "ends, and what is seen next. These are the errors of those predictions.",
    "They fall early, and stay low unless the env has chance in it.",
    "If they stay high, widen the first hidden layer or raise zero.model_depth.",
)

CHARTS = (
    ChartSpec("Losses", "search_loss", "policy", SEARCH_LOSS),
    ChartSpec("Losses", "value_loss", "value"),
    ChartSpec("Model", "model_loss", "rewards and endings", MODEL_LOSS),
    ChartSpec("Model", "state_loss", "next state", MODEL_LOSS),
)
