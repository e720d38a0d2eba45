"""Two stock Menagerie G1s with hands on a floor, at the model's own time step.

Their stock servos keep them standing.
"""

import functools

import mujoco

from mate_envs.robot.menagerie import stock_spec


@functools.cache
def stock_scene() -> tuple[mujoco.MjModel, mujoco.MjData]:
    stock_option = stock_spec().option
    spec = mujoco.MjSpec()
    spec.option.timestep = stock_option.timestep
    spec.option.integrator = stock_option.integrator
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 0.05))
    for number in range(2):
        spec.attach(
            stock_spec(),
            prefix=f"robot_{number}/",
            frame=spec.worldbody.add_frame(pos=(0, 2 * number, 0)),
        )
    model = spec.compile()
    data = mujoco.MjData(model)
    data.ctrl = model.key_ctrl.sum(axis=0)
    mujoco.mj_step(model, data, 500)
    return model, data


def stock_ticks(ticks: int = 25) -> int:
    """Bare ``mj_step`` for as long as that many of our ticks."""
    model, data = stock_scene()
    mujoco.mj_step(model, data, round(ticks * 0.02 / model.opt.timestep))
    return ticks
