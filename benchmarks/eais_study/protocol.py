"""What the study holds fixed. It reads no recipe, so that a better recipe leaves it as it is."""

from mate_policies.pipeline.demonstrations import Demonstrations

#: The training's settings, as a recipe names them.
SETTINGS = {
    "batch_size": 256,
    "num_workers": 0,
    "log_freq": 1000,
    "save_freq": 2000,
    "policy.type": "mate_compact",
    "policy.device": "cpu",
    "policy.chunk_size": 12,
    "policy.n_action_steps": 4,
    "policy.action_weights": [4, 4, 4],
    "policy.bfloat16_blocks": True,
    "mate.relative_actions": ["shoulder", "elbow", "wrist"],
    "mate.least_spread": 0.02,
    "mate.in_memory": True,
    "mate.float16": True,
}
AGENT = "robot_1"
TASKS = ("BottleRelay", "BottleHandoff", "CokeInFridge")
#: Training steps, by budget.
BUDGETS = {"short": 800, "long": 2400}
#: Training seed k is scored on the k-th block of `EPISODES` evaluation seeds, with every sampler.
TRAINING_SEEDS = range(8)
EPISODES = 10

_OPERATOR = {
    "noise": {"low": 0.015, "high": 0.045},
    "veer": {"low": 0, "high": 0.8},
    "placement": {"low": 0, "high": 0.02},
    "hesitation": [2],
    "pauses": [14],
}
DEMONSTRATIONS = Demonstrations(episodes=100, learner=_OPERATOR, partner=_OPERATOR)
