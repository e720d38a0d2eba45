"""Each kind is what it claims to be, and the rules judge it as they judge the bottle."""

import re

import mujoco
import numpy as np
import pytest

from mate_envs import InputError
from mate_envs.authoring import (
    Item,
    Pose,
    RandomItem,
    Role,
    Room,
    Spot,
    Start,
    Table,
    Task,
    mishandled,
    placed,
)
from mate_envs.scene.build import build_scene
from mate_envs.scene.objects.geoms import grips_of
from mate_envs.scene.objects.grips import WIDEST_GRIP_M
from mate_envs.scene.objects.items import UNSEEN_NAMES, USUAL_NAMES, item_in
from mate_envs.scene.objects.kinds import KINDS
from mate_envs.scene.objects.unseen import UNSEEN_KINDS
from mate_envs.sim.simulation import single_simulation
from tests.helpers import ROOT

NAMES = (*USUAL_NAMES, *UNSEEN_NAMES)


def samples(prop, count):
    rng = np.random.default_rng(0)
    return [prop.item(prop.sample(rng)) for _ in range(count)]


def built(item):
    spec = mujoco.MjSpec()
    item.build(spec.worldbody.add_body(name=item.name), spec)
    return spec


@pytest.mark.parametrize("kind", NAMES)
def test_the_colliders_have_the_sampled_size_and_mass(kind):
    for item in samples(RandomItem("thing", (kind,)), 3):
        spec = built(item)
        probe = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(1, 1, 1))
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        solids = np.flatnonzero((model.geom_contype > 0) & (model.geom_bodyid > 0))
        reaches = []
        for direction in (*np.eye(3), *-np.eye(3)):
            data.geom_xpos[probe.id] = 1.5 * direction
            gaps = [mujoco.mj_geomDistance(model, data, probe.id, each, 1, None) for each in solids]
            reaches.append(0.5 - min(gaps))
        assert np.add(reaches[:3], reaches[3:]) == pytest.approx(item.size_m, abs=0.0026)
        assert reaches[5] == pytest.approx(0, abs=1e-4)  # the frame is on its base
        assert model.body("thing").mass[0] == pytest.approx(item.mass_kg)
        assert item_in(mujoco.MjSpec.from_string(spec.to_xml()), "thing").kind == kind


def test_no_two_kinds_have_the_same_shape_and_random_gives_no_unseen_one():
    def shape(kind):
        return (kind.oblong, kind.height_m, *((part.outline, part.rings) for part in kind.solids))

    assert len(KINDS) >= 12
    assert len(UNSEEN_KINDS) == 4
    assert len({shape(kind) for kind in (*KINDS, *UNSEEN_KINDS)}) == len(set(NAMES)) == len(NAMES)
    assert {item.kind for item in samples(RandomItem("thing"), 150)} == set(USUAL_NAMES)


@pytest.mark.parametrize("two_handed", [False, True])
def test_every_grip_fits_the_hand_also_when_randomize_resizes_the_object(two_handed):
    for number, item in enumerate(samples(RandomItem("thing", NAMES, two_handed), 80)):
        size_m = item.scaled((0.92, 1.08)[number % 2]).size_m
        for grip in grips_of(item.form, size_m, two_handed).values():
            assert 0.025 < grip.width_m < WIDEST_GRIP_M + 0.005, item
            assert grip.position[2] + 0.025 < size_m[2], item


def test_two_handed_objects_are_tall_enough_at_any_scale():
    for scale in (0.8, 1, 1.2):
        items = samples(RandomItem("thing", two_handed=True).scaled(scale), 60)
        assert min(item.size_m[2] for item in items) > 0.2399


@pytest.mark.parametrize("kind", NAMES)
def test_an_object_is_placed_only_if_it_stands_on_the_spot(kind):
    (item,) = samples(RandomItem("thing", (kind,)), 1)
    middle = Start((0, 0), (0, 0), z=0.78)
    task = Task(
        roles=[Role("watcher", "Watch.")],
        props=[Room(), Table("table", Pose(0, 0, 0), depth_m=0.9), Spot("spot", (0, 1, 0)), item],
        starts={"robot_0": Start((-1.5, -1.5), (0, 0)), "thing": middle, "spot": middle},
        milestones=[placed("placed", "thing", on="table", at="spot")],
        failures=mishandled("thing"),
        time_limit_s=1,
    )
    simulation = single_simulation(task, build_scene(task.agents, task.props))

    def outcome(position, quat):
        simulation.reset(0)
        simulation.place("thing", np.array(position), np.array(quat))
        simulation.restart_rules()
        while simulation.tick < 25 and not simulation.ended:
            simulation.step(simulation.holding_actions())
        return simulation.succeeded, simulation.failure

    upright = (1, 0, 0, 0)
    lying = np.sqrt([0.5, 0, 0.5, 0])
    assert outcome((0.05, 0, 0.78), upright) == (True, "")
    assert outcome((0.07, 0, 0.78), upright) == (False, "")
    assert outcome((0, 0, 0.78 + 0.7 * item.size_m[0]), lying) == (False, "thing_knocked_over")


def test_the_docs_give_each_kinds_ranges():
    page = (ROOT / "docs/reference/objects.md").read_text(encoding="utf-8")
    for kind in (*KINDS, *UNSEEN_KINDS):
        (row,) = re.findall(rf"(?m)^\| `{kind.name}` \|[^|]*\|(.*)\|$", page)
        width_mm, _, height_mm, mass_g, handoff = row.split("|")
        items = samples(RandomItem("thing", (kind.name,)), 30)
        for text, values in (
            (width_mm, [item.size_m[0] for item in items]),
            (height_mm, [item.size_m[2] for item in items]),
            (mass_g, [item.mass_kg for item in items]),
        ):
            low, high = (int(limit) / 1000 for limit in text.split(" to "))
            assert low <= min(values) < max(values) <= high, kind.name
            assert np.ptp(values) > (high - low) / 3, kind.name
        assert (handoff.strip() == "yes") == (kind.height_m[1] > 0.24)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Item("thing", "jam_jars"), "Did you mean 'jam_jar'"),
        (lambda: Item("thing", "jam_jar", size_m=0.1), "three numbers"),
        (lambda: Item("thing", "jam_jar", size_m=(60, 60, 120)), "size_m of thing"),
        (lambda: Item("thing", "jam_jar", mass_kg=0), "mass_kg of thing"),
        (lambda: RandomItem("thing", "jam_jar"), "must be a list"),
        (lambda: RandomItem("thing").item({"kind": "jam_jar"}), "does not describe an object"),
    ],
)
def test_a_bad_item_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
