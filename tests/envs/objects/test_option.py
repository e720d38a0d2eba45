"""The option `object`, from the environment to the exports."""

import copy
import hashlib
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import trimesh

import mate_data
import mate_envs
from mate_data.augment.run import Order, augment
from mate_data.episode.provenance import episode_id
from mate_data.exports.card import card
from mate_data.exports.frames import Frames
from mate_data.exports.view import View
from mate_data.playback.rebuild import source_of
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_data.store.statistics import breakdown
from mate_data.verification import verify
from mate_envs import InputError
from mate_envs.authoring import Can, chosen_object, noun_of
from mate_envs.scene.objects.items import UNSEEN_NAMES, USUAL_NAMES, item_in
from mate_policies import LEROBOT_ENV_ID
from mate_policies.drivers.chunks import ChunkDriver
from mate_teleop.session.status import status
from tests.teleop.table import Table

pytestmark = pytest.mark.slow

RELAY = "mate_envs/BottleRelay-v0"


def noun_in(source, prop="bottle"):
    """What the scene itself holds."""
    return item_in(source.spec(), prop).noun


def play(env, seed):
    env.reset(seed=seed)
    experts = mate_envs.expert(env)
    while env.agents:
        env.advance(experts.act())
    return env.info()


@pytest.mark.parametrize(
    ("task", "released_id", "released_scene"),
    [
        ("BottleRelay", "BottleRelay-000003-fdb81eaae8", "18b27daa3755eaa4923e6c7aae3fdb41"),
        ("BottleIntoCart", "BottleIntoCart-000003-edc768930d", "e719d8cc8695be31f87bab878bba3a7a"),
    ],
)
def test_the_default_object_changes_no_id_and_no_scene(task, released_id, released_scene):
    for options in ({}, {"object": None}):
        env = mate_envs.parallel_env(task, **options)
        env.reset(seed=3)
        assert episode_id(env, 3, None) == released_id
        assert hashlib.md5(env.simulation.source.mjcf.encode()).hexdigest() == released_scene
        assert env.simulation.randomization == {}
        assert env.instruction("robot_1") == env.task.role("robot_1").instruction
        assert " the bottle " in env.instruction("robot_1")


def test_a_seed_gives_the_same_object_at_every_level_and_changes_nothing_else():
    plain = mate_envs.parallel_env("CokeInFridge", randomize=2)
    plain.reset(seed=5)
    low = mate_envs.parallel_env("CokeInFridge", object="random")
    low.reset(seed=5)
    high = mate_envs.parallel_env("CokeInFridge", object="random", randomize=2, object_scale=0.9)
    high.reset(seed=5)
    sampled = high.simulation.randomization
    assert sampled == plain.simulation.randomization | low.simulation.randomization
    size_m = item_in(high.simulation.source.spec(), "can").size_m
    factor = 0.9 * sampled["size"]["can"]
    assert size_m == pytest.approx(factor * np.array(sampled["objects"]["can"]["size_m"]), 1e-4)
    mass_kg = sampled["objects"]["can"]["mass_kg"] * sampled["props"]["can"]["mass"]
    assert high.model.body("can").mass[0] == pytest.approx(mass_kg, 1e-4)
    for frame in ("can", "robot_0", "robot_1"):
        start = high.simulation.world.position(frame)
        np.testing.assert_array_equal(start, plain.simulation.world.position(frame))
    assert high.observation_names("robot_0") == plain.observation_names("robot_0")


@pytest.mark.parametrize(
    ("option", "kinds"),
    [
        ("random", USUAL_NAMES),
        ("unseen", UNSEEN_NAMES),
        ("jam_jar", ["jam_jar"]),
        (["soda_can", "food_tin"], ["soda_can", "food_tin"]),
    ],
)
def test_each_value_gives_its_kinds(option, kinds):
    config = mate_envs.parallel_env("BottleRelay", object=option).config
    objects = [config.sample_randomization(seed)["objects"]["bottle"] for seed in range(150)]
    assert {each["kind"] for each in objects} == set(kinds)
    assert len({each["mass_kg"] for each in objects}) > 100


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("BottleRelay", {"object": "milk"}, "Unknown object 'milk'.*random, unseen, water_bottle"),
        ("BottleRelay", {"object": "vase"}, 'only object="unseen"'),
        ("BottleRelay", {"object": ["jam_jar", "vase"]}, 'only object="unseen"'),
        ("BottleRelay", {"object": []}, "must be a list such as"),
        ("BottleRelay", {"object": "[jam_jar,soda_can]"}, "JSON in single quotes"),
        ("BottleRelay", {"object": "jam_jar,soda_can"}, "JSON in single quotes"),
        ("BottleRelay", {"object": "{file:mug.stl,unit:mm}"}, "JSON in single quotes"),
        ("BottleRelay", {"object": ["mug.glb", "cup.glb"]}, "one model file at a time"),
        ("BottleRelay", {"object": 3}, "object must be a kind"),
        ("BottleRelay", {"object": "missing.glb"}, "missing.glb"),
        ("BottleRelay", {"object": {"mass_kg": 1}}, "needs a file"),
        ("BottleRelay", {"object": {"file": "a.obj", "mass": 1}}, "Did you mean 'mass_kg'"),
        ("BottleHandoff", {"object": "jam_jar"}, "Two hands need.*These kinds are: water_bottle"),
        ("BottleHandoff", {"object": "snack_tube", "object_scale": 0.8}, "at the scale 0.8"),
        ("ClearTheFloor", {"object": "coffee_cup"}, "floor needs an object of 0.21 m.*milk_carton"),
    ],
)
def test_a_bad_object_is_refused(task, options, message):
    with pytest.raises(InputError, match=message):
        mate_envs.parallel_env(task, **options)


@pytest.mark.parametrize(
    ("task", "option"),
    [
        ("BottleRelay", "cracker_box"),
        ("BottleHandoff", "juice_carton"),
        ("CokeInFridge", "wine_bottle"),
        ("BottleIntoCart", "coffee_cup"),
    ],
)
def test_the_experts_carry_other_shapes(task, option):
    assert play(mate_envs.parallel_env(task, object=option), seed=1)["is_success"]


def test_a_model_file_is_carried_and_named_though_it_lies_crosswise():
    box = trimesh.creation.box((0.11, 0.05, 0.17))
    box.export("Tea_box-2.stl")
    env = mate_envs.parallel_env("CokeInFridge", object={"file": "Tea_box-2.stl", "mass_kg": 0.25})
    assert env.instruction("robot_1").startswith("Pick up the tea box and")
    assert env.model.body("can").mass[0] == pytest.approx(0.25)
    assert play(env, seed=0)["is_success"]
    by_path = mate_envs.parallel_env("BottleRelay", object=Path("Tea_box-2.stl"))
    assert by_path.model.body("bottle").mass[0] == pytest.approx(500 * box.volume, 0.05)
    with pytest.raises(InputError, match=r"Two hands need.*0\.170 m tall"):
        mate_envs.parallel_env("BottleHandoff", object="Tea_box-2.stl")
    with pytest.raises(InputError, match=r"floor needs.*0\.170 m tall"):
        mate_envs.parallel_env("ClearTheFloor", object="Tea_box-2.stl")


@pytest.mark.parametrize(
    ("file", "noun"),
    [
        ("Ketchup Bottle_v2 (1).obj", "ketchup bottle"),
        ("[scan] WaterBottle2, final.glb", "water bottle"),
        ("006_mustard_bottle.stl", "mustard bottle"),
        ("006_mustard_bottle/google_16k/textured.obj", "object"),
        ("8476c4170df24cf5bbe6967222d1a42d.glb", "object"),
        ("library.sh3f#Crème-jar", "crème jar"),
        ("瓶.stl", "瓶"),
    ],
)
def test_an_instruction_takes_only_the_words_of_a_files_name_that_name_a_thing(file, noun):
    assert noun_of(chosen_object(file, Can())) == noun


def test_a_users_task_keeps_its_own_name_for_the_prop():
    own = Can("drink")
    assert (chosen_object(None, own), noun_of(own)) == (own, "can")
    assert noun_of(chosen_object("milk_carton", own)) == "milk carton"
    assert noun_of(chosen_object("random", own)) == "{drink}"


def test_a_vector_has_the_objects_and_the_states_of_single_environments():
    envs = gym.make_vec(RELAY, 3, object="random", num_threads=1)
    envs.reset(seed=0)
    nouns = [noun_in(env.simulation.source) for env in envs.sub_envs]
    assert len(set(nouns)) == 3
    assert envs.task_description.startswith("Wait for the object on")
    for noun, instruction in zip(nouns, envs.task_descriptions, strict=True):
        assert instruction.startswith(f"Wait for the {noun} on")

    single = gym.make(RELAY, object="random").unwrapped
    single.reset(seed=0)
    single.set_state(pickle.loads(pickle.dumps(envs.get_state()[2])))
    assert single.task_description == envs.task_descriptions[2]
    assert copy.deepcopy(single).task_description == single.task_description
    action = single.layout.ready()
    for _ in range(10):
        batched = envs.step(np.tile(action, (3, 1)))[0]
        alone = single.step(action)[0]
    np.testing.assert_array_equal(batched["environment_state"][2], alone["environment_state"])


class Listening(ChunkDriver):
    def predict(self, observation, seed):
        self.heard = self.instruction
        return self.layout.ready()


def test_policies_are_told_each_episodes_object():
    partner = Listening("partner")
    env = gym.make(LEROBOT_ENV_ID, task=RELAY, object="random", partner=partner)
    agent = Listening("agent")
    agent.attach_as_agent(env)
    nouns = set()
    for seed in range(3):
        env.reset(seed=seed)
        env.step(partner.layout.ready())
        noun = noun_in(env.unwrapped.team.simulation.source)
        nouns.add(noun)
        assert partner.heard.startswith(f"Pick up the {noun} and")
        assert env.task_description.startswith(f"Wait for the {noun} on")
        assert agent.instruction == env.task_description
    assert len(nouns) > 1
    assert len(pickle.dumps(agent)) < 20_000  # without the environment
    agent.instruction = "Fetch it."
    env.reset(seed=4)
    assert agent.instruction == "Fetch it."


def test_an_operator_reads_the_episodes_object():
    table = Table("store", options={"object": "random"})
    table.seat("robot_0")
    noun = noun_in(table.session.env.simulation.source)
    assert status(table.session, "robot_0")["lines"][1].startswith(f"Pick up the {noun} and")


def test_recorded_episodes_and_their_exports_name_their_own_object():
    env = mate_data.Record(gym.make(RELAY, object="random", max_cycles=10), "store")
    for seed in range(3):
        env.reset(seed=seed)
        for _ in range(10):
            env.step(env.unwrapped.layout.ready())
    env.close()
    store = mate_data.EpisodeStore("store")
    list(collect(Setting(RELAY, {"max_cycles": 10}), store, 1))
    (default,) = Selection(options={"object": None}).of(store)
    nouns = set()
    for episode in store:
        noun = "bottle" if episode.id == default.id else noun_in(source_of(episode))
        nouns.add(noun)
        assert Frames(episode, View("robot_0", "proprio"), 10).task.startswith(
            f"Pick up the {noun} and"
        )
        assert verify(episode).ok
    assert len(nouns) == 4


def test_counts_cards_and_selections_say_which_objects_a_store_has():
    store = mate_data.EpisodeStore("store")
    list(collect(Setting(RELAY, {"max_cycles": 1}), store, 1))
    assert "object" not in breakdown(store.summaries().values())
    assert "unseen" not in card("LeRobot", Selection().of(store), (), View("robot_1", "state"), 10)
    in_unseen_rooms = View("robot_1", "pixels", look="unseen")
    text = card("LeRobot", Selection().of(store), (), in_unseen_rooms, 10)
    assert "`unseen` room or object: 1." in text

    trimesh.creation.cylinder(radius=0.03, height=0.15).export("tin.stl")
    for option in ("jam_jar", "unseen", {"file": str(Path("tin.stl").absolute())}):
        list(collect(Setting(RELAY, {"max_cycles": 1, "object": option}), store, 1))
    (unseen,) = Selection(options={"object": "unseen"}).of(store)
    kind = item_in(source_of(store[unseen.id]).spec(), "bottle").noun.replace(" ", "_")
    counts = breakdown(store.summaries().values())["object"]
    assert set(counts) == {"(default)", "jam_jar", f"{kind} (unseen)", "tin.stl"}
    text = card("LeRobot", Selection().of(store), (), View("robot_1", "state"), 10)
    assert "| object | jam_jar | 1 |" in text
    assert "`unseen` room or object: 1." in text
    with pytest.raises(InputError, match='recorded with object "jam_jar", "unseen", null and 1'):
        Selection(options={"object": "soda_can"}).of(store)


def test_a_variant_keeps_its_sources_object():
    store = mate_data.EpisodeStore("store")
    list(collect(Setting("CokeInFridge", {"object": "random"}), store, 1, seed=2))
    (source,) = store
    list(augment(store, [Order(list(store.summaries().values()), 1, kind="geometric")]))
    (variant,) = (episode for episode in store if episode.id != source.id)
    assert source_of(variant) == source_of(source)
    noun = noun_in(source_of(source), "can")
    assert f" the {noun} " in variant.provenance["drivers"]["robot_1"]["instruction"]
