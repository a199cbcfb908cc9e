"""SAC's charts, and what they mean."""

from walker_tui.plugins.base import ChartSpec, Explanation

CRITIC_LOSS = Explanation(
    "This is the squared error of the two critics' predictions of the return.",
    "It is noisy, and it grows with the size of the returns.",
    "If it keeps growing while the return does not, lower the learning rate.",
)
MEAN_VALUE = Explanation(
    "The critics predict the discounted reward that will follow an action, with a bonus for "
    "entropy. This is the mean of the targets that they learn from.",
    "It rises smoothly as play improves, and then levels off.",
    "If it rises while the return does not, the values are too hopeful. Lower the learning rate.",
)
ENTROPY = Explanation(
    "This is how random the actions are. SAC steers it towards sac.target_entropy.",
    "It falls to its target, which by default is -1 for each action, and stays there.",
    "If the return stalls early, raise sac.target_entropy.",
)
TEMPERATURE = Explanation(
    "This is the reward that the actor gets for each unit of entropy. It rises while the entropy "
    "is below its target, and falls while it is above.",
    "It falls at first, and then follows the size of the rewards.",
    "If it takes much of the run to fall, lower sac.initial_temperature.",
)

CHARTS = (
    ChartSpec("Losses", "critic_loss", "critics", CRITIC_LOSS),
    ChartSpec("Values", "soft_value", "mean value", MEAN_VALUE),
    ChartSpec("Explore", "action_entropy", "entropy", ENTROPY),
    ChartSpec("Explore", "temperature", "temperature", TEMPERATURE),
)
