"""What the panes and the common charts mean, for a newcomer. Plug-ins explain their own charts."""

from walker_tui.plugins.base import Explanation

ENV = Explanation(
    "The policy is the network that chooses the actions. Here its newest weights play in the real "
    "Gymnasium env, without the random noise that training adds. This episode is only for you to "
    "watch. It is not learned from, and it is never part of a score.",
    "At first it fails at once. It gets better while you watch, because it takes up the new "
    "weights even in the middle of an episode.",
    "Press ? to see what you can do to it. Press h to hide it, and training gets a little faster.",
)
PROGRESS = Explanation(
    "A step is one action in one env, and the bar shows how much of the step budget is used. The "
    "stock score is the best policy's mean over a test's episodes in the real env, and the number "
    "after ± is their standard deviation. Only that score counts. Some envs have a quick copy "
    "that runs in our kernels, and the device score is the same policy's mean in that copy.",
    "The stock score is empty at first, because a test takes seconds and runs only when the "
    "policy looks good enough. A test stops early if it cannot reach its goal. The env is solved "
    "once the score passes the env's threshold. The device score should be close to it.",
    "Press e to get a stock score now. If the run ends unsolved, press t to train further.",
)
DEVICE = Explanation(
    "The device is the processor or graphics card that does the arithmetic. The learner updates "
    "the networks, and the physics steps the envs. Each runs either in our OpenCL kernels, or in "
    "torch and Gymnasium.",
    "Training is fastest when both say opencl. Most envs have no kernel, so their physics says "
    "gymnasium.",
    "Run `walker-tui doctor` to list the devices, and pass --device to choose another.",
)
MEMORY_PANE = Explanation(
    "Process is the memory that this program uses, and Device is the part that the kernels work "
    "on. The kernel cache holds compiled programs on disk, so that the next start is quick. The "
    "buffer pool reuses device memory instead of asking for more.",
    "The figures settle in the first seconds, and then stay level.",
    "If memory is short, lower num_envs or update_interval.",
)
VALIDATION = Explanation(
    "Our kernels are fast, but could be wrong on your hardware. So about once a second, torch "
    "repeats one learning step on the same data, and the results are compared. The error is the "
    "largest difference, as a share of the largest value.",
    "It says passed, with an error far below the limit of 0.005. It says waiting for the first "
    "few seconds, while torch loads. After a failure, training goes back to the last state that "
    "passed, and goes on with another backend.",
    "Press v to check the next update. `walker-tui check` compares much more.",
)
PHASES = Explanation(
    "This is where the run's time has gone. Collecting is playing the envs to gather experience, "
    "and learning is updating the networks from it. Testing is scoring a policy.",
    "Collecting and learning take most of a long run. In a short one, testing may take more.",
    "If collecting takes nearly all the time, the env is the limit, and more cores help most.",
)
LOG = Explanation(
    "These are the run's events, newest first. The file train.log in its directory has them all.",
    "It lists tests and saves. A line in the warning colour needs your attention.",
    "Press f to fill the screen with it.",
)

RETURN = Explanation(
    "An episode's return is the sum of its rewards. The line is the mean of the last 100 training "
    "episodes, and the shading is their standard deviation. A ◆ is a stock score, and the dotted "
    "line is the score that solves the env.",
    "It rises, with some dips, and levels off. It is mostly below the stock scores, as training "
    "adds random noise to the actions in order to explore.",
    "If it stays flat, train for longer or raise the learning rate. If it rises and then "
    "collapses, lower the learning rate.",
)
EPISODE_LENGTH = Explanation(
    "This is the mean number of steps in the last 100 training episodes.",
    "It depends on the env. It rises while the policy learns not to fail. If there is a goal to "
    "reach, it then falls as the policy gets there sooner.",
    "If it sits at the time limit while the return is low, the policy has learned to do nothing. "
    "More exploration can help.",
)
LEARNING_RATE = Explanation(
    "The learning rate sets how far each update moves the networks' weights.",
    "It falls in a straight line to zero at the end of the budget, so that the policy settles.",
    "Press l to change it. Try three times as much, or a third, and watch the return.",
)
SPEED = Explanation(
    "This is how many steps training takes in a second, over all its envs.",
    "It is level. It dips at the start, while torch loads.",
    "Hide the env with h, and close other programs. `walker-tui bench` measures your machine.",
)
MEMORY = Explanation(
    "This is the memory that the training process uses, in megabytes.",
    "It rises in the first seconds, and then stays level.",
    "If it keeps rising, the env may be keeping something from every episode.",
)
INFO = Explanation(
    "The env reports this number in the info of an episode's last step. The chart shows its mean "
    "over the last 100 training episodes, where true counts as 1.",
    "That depends on the env. A success rate, such as is_success, should rise towards 1.",
    "Training episodes have exploration noise. `walker-tui eval` gives the mean without it.",
)
POLICY_RETURN = Explanation(
    "This is the mean return of one policy's agents, in the latest training episodes. There they "
    "play with or against the other policies, which are learning too.",
    "Among partners it rises. Between rivals it may go either way while both get better.",
    "Between rivals, judge a policy by its lead. If there is no such chart, set agents.are_rivals.",
)
POLICY_LEAD = Explanation(
    "Now and then the policy plays against the env's fixed scripts. Its lead is how much more its "
    "agents earn together than their own script does in their place.",
    "It starts below zero and rises. Above zero, the policy is better than the script.",
    "If it stays below zero, train for longer. If it is noisy, raise agents.match_episodes.",
)
