import numpy as np
import pytest

from tests.helpers import need_extra


@pytest.fixture(autouse=True)
def extra(own_cache):
    need_extra("torch", "onnx")


@pytest.fixture
def trained():
    """The learner of the committed checkpoint."""
    from mate_policies.walking.checkpoints import read_checkpoint
    from mate_policies.walking.learner import Learner
    from mate_policies.walking.settings import COMMITTED

    learner = Learner(np.random.default_rng(0))
    learner.restore(read_checkpoint(COMMITTED))
    return learner
