"""The trials in which hands hold something, by friction."""

import json
from dataclasses import dataclass

import mujoco
import numpy as np

from benchmarks.walker.rig import Failed, Rig, at
from mate_data.playback.rebuild import environment
from mate_envs import expert
from mate_envs.drivers.experts.handling import raised
from mate_envs.drivers.experts.hauling import take_handle
from mate_envs.drivers.experts.skills import reach, together
from mate_envs.robot import g1
from mate_envs.scene.loads import Cart, TeamTable


@dataclass(frozen=True)
class DraggingCart(Cart):
    drag_n: float = 0.0

    def build(self, body, spec):
        super().build(body, spec)
        wheels = [joint for joint in body.find_all("joint") if "wheel" in joint.name]
        for wheel in wheels:
            wheel.frictionloss = self.drag_n / len(wheels) * wheel.parent.geoms[0].size[0]


def cart_travel_m(walker, mass_kg, drag_n):
    """In 10 s at a command of 0.4 m/s."""
    rig = Rig(walker, stands=(at(-1.4),), props=(DraggingCart(mass_kg=mass_kg, drag_n=drag_n),))
    rig.play(take_handle(rig.me, "cart/handle"))
    start = rig.me.pose_of("cart")
    for _ in rig.ticks(10):
        rig.me.action[rig.layout.velocity] = (0.4, 0, 0)
    return start.error_to(rig.me.pose_of("cart"))[0]


def _horizontal_force(simulation, agent):
    """The force that the robot's contacts put on the table."""
    model = simulation.model
    contacts = simulation.data.contact
    pair = [model.body(f"{agent}/pelvis").id, model.body("table").id]
    roots_of_contacts = model.body_rootid[model.geom_bodyid[contacts.geom]].tolist()
    total = np.zeros(3)
    wrench = np.zeros(6)
    for number, roots in enumerate(roots_of_contacts):
        if sorted(roots) != sorted(pair):
            continue
        mujoco.mj_contactForce(model, simulation.data, number, wrench)
        on_second_body = wrench[:3] @ contacts.frame[number].reshape(3, 3)
        total += on_second_body if roots == pair else -on_second_body
    return total[:2]


def shared_load(walker):
    """Two robots, face to face, carry a table of 4 kg for 10 s at 0.3 m/s, and nobody steers.

    Returns how far the table ends from its line, in centimetres, and the mean horizontal force
    between the robots, in newtons.
    """
    rig = Rig(walker, stands=(at(-1.9), at(1.9, 0, 180)), props=(TeamTable("table", 2, 4.0),))
    simulation = rig.simulation
    grasps = [take_handle(me, f"table/handle_{i}") for i, me in enumerate(rig.robots)]
    rig.play(together(*grasps))
    lifts = []
    for me in rig.robots:
        for side in g1.SIDES:
            lifts.append(reach(me, side, raised(me.aim(side), 0.2), 2))
    rig.play(together(*lifts))
    for me in rig.robots:
        me.hands.clear()
    rig.wait(1)
    # Each walks along the table as it lies now, whatever its own heading.
    line = rig.me.pose_of("table")
    bearings = [line.yaw - me.pose.yaw for me in rig.robots]
    forces = []

    def record_force():
        first = _horizontal_force(simulation, "robot_0")
        second = _horizontal_force(simulation, "robot_1")
        forces.append((first - second) / 2)

    simulation.set_probe(record_force)
    try:
        for _ in rig.ticks(10):
            for me, bearing in zip(rig.robots, bearings, strict=True):
                me.action[rig.layout.velocity] = 0.3 * np.cos(bearing), 0.3 * np.sin(bearing), 0
    finally:
        simulation.set_probe(None)
    if simulation.world.supported("table")[0]:
        raise Failed("the table is down")
    sideways_m = abs(line.error_to(rig.me.pose_of("table"))[1])
    return 100 * sideways_m, np.linalg.norm(np.mean(forces, axis=0))


def reaches(walker, task, milestone, seed):
    """Whether the task's experts get that far."""
    env = environment(
        task, json.dumps({"walker": walker.name, **walker.hardware.changed_options()})
    )
    env.reset(seed=seed)
    experts = expert(env)
    wanted = [rule.name for rule in env.task.milestones].index(milestone) + 1
    while env.agents and env.info()["milestone"] < wanted:
        env.advance(experts.act())
    return env.info()["milestone"] >= wanted
