"""What several tests of looks need."""

from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer


def posed(env, look="plain", seed=0, **options):
    """A renderer of the environment's present state, in any look. `options` are `RenderOptions`."""
    sampled = sample_look(look_config(look), env.task, seed)
    renderer = Renderer(env.simulation.source, RenderOptions(**options), sampled)
    renderer.pose(*env.simulation.pose)
    return renderer
