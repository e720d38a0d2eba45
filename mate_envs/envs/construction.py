"""Makes the batch behind an environment."""

from mate_envs.envs.config import EnvConfig
from mate_envs.observations.observer import Observer
from mate_envs.sim.rule_check import check_rules
from mate_envs.sim.simulation import Simulation, new_batch


def observed_batch(
    config: EnvConfig, count: int = 1, threads: int = 1
) -> tuple[list[Simulation], Observer]:
    """Compile a task's scene, make a batch of it, and try the task's rules.

    Args:
        config: The task and its options.
        count: The number of scenes.
        threads: How many threads share the physics.

    Returns:
        The scenes, and the observer of them all.
    """
    with config.entry.naming_text_options(config.task_options):
        simulations = new_batch(config.simulation, config.compile_scene({}), count, threads)
        first = simulations[0]
        first.reset(0)
        check_rules(config.task, first.world)
    return simulations, Observer(first.batch)
