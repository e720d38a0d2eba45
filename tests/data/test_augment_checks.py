"""Each check rejects a bad variant, in a small task that is recorded from fixed actions."""

import dataclasses

import mujoco
import numpy as np
import pytest

import mate_data
import mate_envs
from mate_data import Event
from mate_data.augment import checks
from mate_data.augment.clock import Timing
from mate_data.augment.reference import Reference
from mate_data.augment.rerun import shifted_start
from mate_data.augment.run import Order, Tally, augment
from mate_data.augment.shifts import Shift, start_of
from mate_data.augment.variant import Change, Rejected, make_variant
from mate_envs.authoring import Can, Pose, Role, Room, Rule, Start, Table, Task
from mate_envs.robot.actions import STANDARD
from mate_envs.scene.shapes import WHITE, box
from mate_envs.tasks import registry

pytestmark = pytest.mark.slow


@dataclasses.dataclass(frozen=True)
class Safe:
    name: str = "safe"

    def build(self, body, spec):
        body.add_freejoint(name=self.name)
        box(body, (0.3, 0.3, 0.3), (0, 0, 0.15), WHITE, mass=200)


def yard(exact=False):
    """Walk half a metre. The can stands on a shelf above a bench, and the safe beside a mat."""

    def walked(world):
        return (world.position("robot_0")[:, 0] > 0.5) & world.at(
            "can", "shelf", 1e-3 if exact else 9
        )

    return Task(
        roles=[Role("walker", "Walk.")],
        props=[
            Room(),
            Table("shelf", Pose(0, 1.5, 0), 2.0, 0.4, 0.4),
            Table("bench", Pose(0.6, 1.5, 0), 0.2, 0.6, 0.6),
            Table("mat", Pose(1, -1.5, 0), 0.0301, 0.6, 0.6),
            Can(),
            Safe(),
        ],
        starts={
            "robot_0": Start((-0.2, 0), (-0.2, 0.2)),
            "can": Start((0, 0) if exact else (-0.1, 0.7), (1.5, 1.5), z=2.0),
            "safe": Start((0, 1), (-1.5, -1.5), z=0.031),
        },
        milestones=[Rule("walked", walked)],
        failures=[],
        time_limit_s=8,
    )


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    mate_envs.register_task("yard/Yard-v0", yard)

    def recorded(idle_ticks=0, **options):
        store = mate_data.EpisodeStore(tmp_path_factory.mktemp("yard"))
        env = mate_data.Record(mate_envs.parallel_env("Yard", **options), store)
        env.reset(seed=0)
        state = env.unwrapped.get_state()
        state["simulation"]["physics/qpos"][[0, 7]] = (
            0  # the can on the shelf, and the safe on the floor
        )
        env.unwrapped.set_state(state)
        while env.agents:
            action = STANDARD.ready()
            if env.unwrapped.simulation.tick >= idle_ticks:
                action[STANDARD.names.index("forward_speed")] = 0.3
            env.step({"robot_0": action})
        return store

    yield recorded
    del registry._ENTRIES["yard/Yard-v0"]


@pytest.fixture
def reference(record):
    return Reference(next(iter(record())))


def moved(reference, name, forward, left=0.0):
    return Change({name: Shift(old := start_of(reference, name), old.moved(forward, left))})


def attempt(reference, change=None):
    change = change or Change(timings={"robot_0": Timing(0.9, {0: 0.2})})
    return make_variant(reference, change, "variant", np.random.default_rng(0))


def test_a_sound_variant_passes_every_check_and_says_so(reference):
    variant = attempt(reference, moved(reference, "safe", 0.2))
    validation = variant.provenance["validation"]
    assert {name.split(".")[0] for name in validation} == {
        "geometry",
        "smoothness",
        "contact",
        "stability",
    }
    assert len(validation) == 11
    assert all(each["passed"] for each in validation.values())
    assert validation["geometry.shift_m"] == {
        "value": 0.2,
        "limit": 0.1,
        "bound": "min",
        "passed": True,
    }
    assert variant.objects["safe"][0, 0] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("name", "forward", "left", "reason"),
    [
        ("safe", 0.6, 3.0, "geometry.start_overlap_m"),
        ("robot_0", 0.0, 0.6, "geometry.outside_start_range"),
        ("safe", 0.05, 0.0, "geometry.shift_m"),
        ("robot_0", 0.0, 0.05, "geometry.shift_m"),
        ("can", 0.6, 0.0, "contact.penetration_m"),
        ("safe", 0.95, 0.0, "contact.force_n"),
    ],
)
def test_a_bad_place_is_rejected(reference, name, forward, left, reason):
    with pytest.raises(Rejected, match=f"^{reason}$"):
        attempt(reference, moved(reference, name, forward, left))


def test_a_variant_that_does_not_do_the_task_is_rejected(reference):
    with pytest.raises(Rejected, match=r"^geometry.task_success:time_limit$"):
        attempt(reference, Change(timings={"robot_0": Timing(1, {0: 7.5})}))


@pytest.mark.parametrize("reason", ["arm_step", "arm_jerk"])
def test_rough_arms_are_rejected(reference, reason):
    rows = np.arange(reference.last_tick + 1)[:, None]
    fault = 0.3 * (rows > 40) if reason == "arm_step" else 0.12 * np.sin(0.6 * rows)
    for actions in (reference.actions, reference.intended):
        actions["robot_0"][:, [7, 9, 10, 11, 14, 16, 17, 18]] += fault
    with pytest.raises(Rejected, match=f"^smoothness.{reason}$"):
        attempt(reference)


def test_a_variant_that_leaves_out_a_grasp_is_rejected(reference):
    reference.episode.events += [
        Event(10, "grasp", "robot_0", "can"),
        Event(60, "release", "robot_0", "can"),
    ]
    with pytest.raises(Rejected, match=r"^contact.sequence_changes$"):
        attempt(reference)


def test_letting_go_before_the_partner_holds_or_bumping_into_it_changes_the_sequence(episode):
    def changes(release, grasp, *more):
        events = [
            Event(100, "grasp", "robot_0", "bottle"),
            Event(release, "release", "robot_0", "bottle"),
            Event(grasp, "grasp", "robot_1", "bottle"),
        ]
        return dataclasses.replace(episode, events=[*events, *more])

    source, bump = changes(500, 400), Event(50, "contact_begin", "robot_0", other="robot_1")
    values = [
        checks.sequence(source, each)[0].value
        for each in (changes(900, 880), changes(400, 410), changes(500, 400, bump))
    ]
    assert values == [0, 1, 1]


def test_a_success_that_a_few_millimetres_undo_is_rejected(record):
    with pytest.raises(Rejected, match=r"^stability.disturbed_success$"):
        attempt(Reference(next(iter(record(exact=True)))))


def test_a_variant_that_physics_did_not_produce_is_rejected(reference):
    data = shifted_start(reference.episode, {}).data
    data.body("can").xfrc_applied[2] = 4.5
    try:
        with pytest.raises(Rejected, match=r"^stability.replay_drift$"):
            attempt(reference)
    finally:
        mujoco.mj_resetData(data.model, data)


def test_rejections_are_counted_by_reason_and_a_hopeless_source_is_given_up(record):
    store, tally = record(exact=True), Tally()
    for outcome in augment(store, [Order(list(store.summaries().values()), 1, kind="timing")]):
        tally.add(outcome)
    (row,) = tally.rows()
    assert (row["kept"], row["attempts"], len(store)) == (0, 12, 1)
    assert row["rejections"].keys() == {"stability.disturbed_success"}


def test_a_source_that_took_longer_than_the_tasks_limit_gets_variants(record):
    (source,) = record(idle_ticks=400, max_cycles=1000)
    assert attempt(Reference(source)).duration_s > source.duration_s > 8
