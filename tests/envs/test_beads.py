"""Beads stay in their vessels, run out of them, and weigh little on a scene's bookkeeping."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mate_envs import InputError
from mate_envs.authoring import (
    Bead,
    Cube,
    Cup,
    CupHolder,
    OpenBottle,
    Role,
    Room,
    Rule,
    Start,
    Task,
    starts_in,
)
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.scene.build import build_scene
from mate_envs.sim.simulation import single_simulation

BEADS = [Bead(f"bead_{number}") for number in range(20)]
NAMES = [bead.name for bead in BEADS]
IN_THE_AIR = Start((2, 2), (0, 0), z=1)
UPRIGHT = np.array([1.0, 0, 0, 0])
#: `object_scale` times what `randomize` samples.
SCALES = (0.8 * 0.92, 1, 1.2 * 1.08)


def simulate(props, starts):
    starts = {"robot_0": Start((0, 0), (0, 0)), **starts}
    never = Rule("never", lambda world: world.after(9))
    task = Task([Role("idler", "Stand.")], [Room(), *props], starts, [never], [], 10)
    simulation = single_simulation(task, build_scene(task.agents, task.props))
    simulation.reset(0)
    return simulation


def filled(bottle):
    starts = {"bottle": IN_THE_AIR, **starts_in("bottle", BEADS, bottle.floor_m)}
    return simulate([bottle, *BEADS], starts)


def hold(simulation, vessel, seconds, tilt=lambda time_s: 0.0):
    """Run the physics while the vessel stays in the air, and turns about y."""
    model, data = simulation.model, simulation.data
    step_s = model.opt.timestep
    data.xfrc_applied[model.body(vessel).id, 2] = 9.81 * model.body(vessel).mass[0]
    for time_s in np.arange(0, seconds, step_s):
        quat = Rotation.from_rotvec((0, tilt(time_s), 0)).as_quat(scalar_first=True)
        data.joint(vessel).qpos = (2, 0, 1, *quat)
        data.joint(vessel).qvel = (0, 0, 0, 0, (tilt(time_s + step_s) - tilt(time_s)) / step_s, 0)
        mujoco.mj_step(model, data)
    simulation.sense()


@pytest.mark.parametrize("scale", SCALES)
def test_twenty_beads_start_inside_a_bottle_of_any_size_and_all_run_out(scale):
    simulation = filled(OpenBottle().scaled(scale))
    for seed in range(3):
        simulation.reset(seed)
        assert simulation.data.contact.dist.min(initial=0) > -0.002
        hold(simulation, "bottle", 1.0, tilt=lambda time_s: 1.4 * time_s)
        assert simulation.world.count_inside(NAMES, "bottle") == 20
        hold(simulation, "bottle", 1.5, tilt=lambda time_s: min(2.1, 1.4 + time_s))
        assert simulation.world.count_inside(NAMES, "bottle") == 0


@pytest.mark.parametrize("vessel", [OpenBottle("vessel"), Cup("vessel")], ids=["bottle", "cup"])
def test_a_bead_at_the_speed_of_a_pour_passes_through_no_wall(vessel):
    """1.8 m/s is a fall of 0.16 m. Each shot begins at another point of a physics step."""
    simulation = simulate([vessel, Bead("bead")], {"vessel": IN_THE_AIR, "bead": IN_THE_AIR})
    rng = np.random.default_rng(0)
    for _ in range(60):
        simulation.reset(0)
        x, y, down = rng.normal(size=3)
        direction = np.array([x, y, -abs(down)])
        simulation.place("bead", np.add((2, 0, 1.09), rng.uniform(-0.005, 0.005, 3)), UPRIGHT)
        simulation.data.joint("bead").qvel[:3] = 1.8 * direction / np.linalg.norm(direction)
        hold(simulation, "vessel", 0.1)
        assert simulation.world.inside("bead", "vessel")


def test_what_is_beside_a_sloping_wall_is_not_inside():
    simulation = simulate([Cup(), Bead("bead")], {"cup": IN_THE_AIR, "bead": IN_THE_AIR})
    for offset, expected in {
        (0.03, 0, 0.15): True,
        (0.035, 0, 0.07): False,
        (0, 0.01, 0.07): True,
    }.items():
        simulation.place("bead", np.add((2, 0, 1), offset), UPRIGHT)
        simulation.sense()
        assert simulation.world.inside("bead", "cup") == [expected]


def test_beads_support_nothing_and_have_only_a_position_in_the_state():
    simulation = filled(OpenBottle())
    hold(simulation, "bottle", 0.2)
    assert simulation.world.touching("bottle", *NAMES)
    assert simulation.world.flying("bottle")
    with pytest.raises(InputError, match="bead_0"):
        simulation.world.held("bead_0")

    names = PrivilegedState(simulation.index, simulation.task).names["robot_0"]
    assert [name for name in names if "bead_0" in name] == [
        f"bead_0.position_{axis}" for axis in "xyz"
    ]
    assert not any("bead" in first + second for first, second in simulation.index.contacts.pairs)


def test_a_container_supports_its_contents_and_only_what_is_outside_supports_it():
    starts = {
        "holder": IN_THE_AIR,
        "cup": Start((0, 0), (0, 0), z=CupHolder.seat_m + 0.005, origin="holder"),
        "cube": Start((0, 0), (0, 0), z=0.054, origin="cup"),
    }
    simulation = simulate([CupHolder(), Cup(), Cube()], starts)
    world = simulation.world
    assert world.touching("cup", "cube")
    assert world.supported("cube")
    assert world.flying("cup")

    simulation.place("holder", np.array([2, 0, 1.006]), UPRIGHT)
    simulation.sense()
    assert simulation.world.supported("cup")
