"""What the study holds fixed."""

from mate_policies.pipeline.demonstrations import Demonstrations
from mate_policies.training.recipe import read_recipe, without_pipeline

SETTINGS = without_pipeline(read_recipe("team-state")) | {"policy.bfloat16_blocks": True}
AGENT = "robot_1"
TASKS = ("BottleRelay", "BottleHandoff", "CokeInFridge")
#: Training steps, by budget.
BUDGETS = {"short": 800, "long": 2400}
#: Training seed k is scored on the k-th block of `EPISODES` evaluation seeds, with every sampler.
TRAINING_SEEDS = range(8)
EPISODES = 10

_OPERATOR = {**Demonstrations().learner, "hesitation": [2], "pauses": [14]}
DEMONSTRATIONS = Demonstrations(episodes=100, learner=_OPERATOR, partner=_OPERATOR)
