"""The back end `physics="warp"`: the tick on a GPU, with MuJoCo Warp and PyTorch."""
