"""PPO's charts, and what they mean."""

from walker_tui.plugins.base import ChartSpec, Explanation

POLICY_LOSS = Explanation(
    "The policy loss is what an update minimises for the actor. It falls when actions that turned "
    "out better than expected become more likely.",
    "It hovers near zero. It does not fall as the policy improves, because each update has new "
    "data to learn from.",
    "Judge learning by the return, and not by this loss.",
)
VALUE_LOSS = Explanation(
    "A network predicts how much reward is still to come, and this is the error of its "
    "predictions.",
    "It often rises while the policy finds new rewards, and falls as its play becomes steady.",
    "If it grows without end, lower the learning rate or reward.scale.",
)
KL = Explanation(
    "KL is the Kullback-Leibler divergence. It measures how much an update has changed the "
    "probabilities of the policy's actions, and it is zero if nothing changed.",
    "It is mostly between 0.002 and 0.05, and falls to zero with the learning rate. Spikes are "
    "normal once the exploration noise is small.",
    "If it stays above 0.1 and the return suffers, press l and lower the learning rate. If it is "
    "near zero and nothing is learned, raise that rate.",
)
CLIP_FRACTION = Explanation(
    "PPO stops pushing an action once its probability has changed by more than the clip range. "
    "This is the share of the samples that reached that limit.",
    "It is mostly between 0.02 and 0.3.",
    "Press c to change the clip range. A smaller one makes updates more careful.",
)
ENTROPY = Explanation(
    "Entropy measures how random the policy's actions are in training. That randomness is how it "
    "explores.",
    "It falls slowly as the policy grows sure of itself. With continuous actions it can be "
    "negative.",
    "If it collapses early and the return stalls, press b and raise the entropy bonus to 0.01.",
)
EXPLAINED_VARIANCE = Explanation(
    "The critic predicts how much reward is still to come. This is the share of the variation in "
    "that reward which it predicts: 1 is perfect, and 0 is no better than a constant guess.",
    "It rises above 0.5. It can sink again when all episodes go alike, since little variation is "
    "left to explain.",
    "If it stays near 0 and nothing is learned, try a larger network or a lower gamma.",
)

CHARTS = (
    ChartSpec("Losses", "policy_loss", "policy", POLICY_LOSS),
    ChartSpec("Losses", "value_loss", "value", VALUE_LOSS),
    ChartSpec("KL", "approx_kl", "KL", KL),
    ChartSpec("KL", "clip_fraction", "clipped", CLIP_FRACTION),
    ChartSpec("Entropy", "entropy", "entropy", ENTROPY),
    ChartSpec("Variance", "explained_variance", "explained variance", EXPLAINED_VARIANCE),
)
