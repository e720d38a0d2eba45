"""Other people's models, from Debian's `sweethome3d-furniture`, are picked up and carried."""

from pathlib import Path

import pytest

import mate_envs
from tests.helpers import need
from tests.models.conftest import TASK_ID

pytestmark = pytest.mark.slow

LIBRARIES = Path("/usr/share/sweethome3d/furniture")


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("Scopia.sh3f#wine_bottle", {"mass_kg": 0.5}),
        ("Scopia.sh3f#medicoscopia_bottle2", {"mass_kg": 0.25}),
        ("KatorLegaz.sh3f#coffee-mug", {"mass_kg": 0.3, "yaw_deg": 150}),
    ],
)
def test_the_expert_carries_it_to_another_table(task_file, model, options):
    need(LIBRARIES.is_dir(), "needs Debian's sweethome3d-furniture")
    env = mate_envs.parallel_env(TASK_ID, model=str(LIBRARIES / model), **options)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        env.advance(expert.act())
    assert env.info()["is_success"], env.info()
    assert env.simulation.model.neq == 0
