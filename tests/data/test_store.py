import dataclasses
import hashlib
import io
import json
import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mate_data import EpisodeStore, Event, verify
from mate_data.audit.episode import episode_details
from mate_data.episode.codec import EpisodeFile, read_episode
from mate_data.episode.events import changes
from mate_data.episode.joint_episode import StoreError
from mate_data.playback.rebuild import rebuild_options, source_of
from mate_data.store.whole_file import written_whole
from mate_envs import MateError
from mate_envs.robot.actions import STANDARD
from tests.helpers import python


def paths(store):
    return [summary.path for summary in store.summaries().values()]


def resealed(path, edit):
    """Change a file with h5py and give it a valid checksum, as another program might."""
    buffer = io.BytesIO(path.read_bytes())
    with h5py.File(buffer, "r+") as file:
        edit(file)
    body = buffer.getvalue()[512:]
    header = f"MATE joint episode\nformat 1\nsha256 {hashlib.sha256(body).hexdigest()}\n"
    path.write_bytes(header.encode().ljust(512, b"\0") + body)


def test_an_episode_has_the_designed_shape_and_size(collected, episode):
    ticks = len(episode)
    assert (episode.task, episode.success, episode.failure, episode.terminated) == (
        "mate_envs/BottleRelay-v0",
        True,
        "",
        True,
    )
    assert (
        episode.actions["robot_1"].shape == episode.intended_actions["robot_0"].shape == (ticks, 21)
    )
    assert episode.qpos.shape == (ticks + 1, 107)
    assert episode.qpos.dtype == np.float32
    assert set(episode.observations["robot_0"]) == {
        "agent_pos",
        "joint_pos",
        "joint_vel",
        "environment_state",
    }
    assert (
        np.abs(episode.objects["bottle"][-1, :3] - episode.objects["goal_spot"][-1, :3]).max()
        < 0.06
    )
    assert np.diff(episode.snapshots["row"]).max() == 50
    assert paths(collected)[0].stat().st_size / ticks <= 1500


def test_provenance_calls_it_scripted(episode):
    provenance = episode.provenance
    assert [provenance[key] for key in ("origin", "world", "parent_id", "root_id", "seed")] == [
        "scripted",
        "sim",
        None,
        episode.id,
        0,
    ]
    assert [(driver["kind"], driver["role"]) for driver in provenance["drivers"].values()] == [
        ("expert", "sender"),
        ("expert", "receiver"),
    ]
    assert "mujoco" in provenance["versions"]


def test_events_tell_the_story_in_order(episode):
    story = [
        (e.kind, e.agent or e.object)
        for e in episode.events
        if e.kind in ("grasp", "release", "milestone")
    ]
    assert story == [
        ("grasp", "robot_0"),
        ("milestone", "lifted_by_sender"),
        ("release", "robot_0"),
        ("milestone", "placed_midway"),
        ("grasp", "robot_1"),
        ("milestone", "lifted_by_receiver"),
        ("release", "robot_1"),
        ("milestone", "delivered"),
    ]
    assert [e.tick - 1 for e in episode.events if e.kind == "milestone"] == np.flatnonzero(
        episode.rewards
    ).tolist()
    assert ("contact_begin", "bottle", "goal_table") in {
        (e.kind, e.object, e.other) for e in episode.events
    }


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_contact_changes_alternate_and_are_steady(signal):
    found = list(changes(np.array(signal)))
    assert [on for _, on in found] == [i % 2 == 0 for i in range(len(found))]
    assert all(set(signal[t : t + 3]) == {on} for t, on in found)
    assert signal[-1] == (len(found) % 2 == 1)


def test_what_is_written_reads_back_with_streams_noise_and_unknown_fields(episode, tmp_path):
    episode.intended_actions["robot_1"] += 0.5
    episode.observations["robot_0"]["joint_pos"] += 1
    episode.streams = {"robot_0": {"input_age": np.arange(5.0)}}
    episode.events.append(Event(3, "sneeze", "röbot"))
    episode.extras = {"future/table": np.eye(20), "@mood": "calm", "qpos@unit": "SI"}
    episode.provenance["note"] = "naïve"
    EpisodeStore(tmp_path).add(episode)
    back = EpisodeStore(tmp_path)[episode.id]
    for field in dataclasses.fields(episode):
        assert data_equivalence(
            getattr(back, field.name), getattr(episode, field.name), exact=True
        ), field.name


def test_plain_h5py_opens_a_file(collected, episode):
    with h5py.File(paths(collected)[0]) as file:
        assert file.attrs["format_version"] == 1
        np.testing.assert_array_equal(file["actions/robot_1"], episode.actions["robot_1"])


def test_a_file_names_the_entries_of_its_actions_and_of_agent_pos(collected, episode):
    with h5py.File(paths(collected)[0]) as file:
        action_names = file["action_names"].asstr()[()].tolist()
        agent_pos_names = file["agent_pos_names"].asstr()[()].tolist()
        assert len(action_names) == file["actions/robot_0"].shape[1]
        assert len(agent_pos_names) == file["observations/robot_0/agent_pos"].shape[1]
    assert (action_names[0], action_names[-1]) == ("forward_speed", "right_grip")
    assert (agent_pos_names[0], agent_pos_names[-1]) == ("gyro_x", "gravity_z")
    assert episode.layout is collected.summary(episode.id).layout is STANDARD


def rename_first_entry(names):
    def edit(file):
        file[names][0] = b"tail"

    return edit


def name_unknown_mode(file):
    provenance = json.loads(file.pop("provenance")[0])
    provenance["env_options"]["action_mode"] = "wings"
    file["provenance"] = np.array([json.dumps(provenance)], "S")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (rename_first_entry("action_names"), "tail in entry 0 of its actions, but .*forward_speed"),
        (rename_first_entry("agent_pos_names"), "tail in entry 0 of agent_pos, but .*gyro_x"),
        (name_unknown_mode, "action_mode.*wings"),
    ],
)
def test_an_episode_with_other_entries_opens_and_shows_but_is_not_simulated(
    short_store, edit, message
):
    path = paths(short_store)[0]
    resealed(path, edit)
    episode = read_episode(path)
    assert len(episode.action_names) == episode.actions["robot_0"].shape[1]
    assert episode_details(EpisodeFile.at(path))["pictures"]["strip"]
    assert re.search(message, verify(episode).problem)
    with pytest.raises(MateError, match=message):
        rebuild_options(episode)


def test_copying_files_merges_stores_and_twins_count_once(store, tmp_path):
    merged = EpisodeStore(tmp_path / "merged")
    assert len(merged) == 0
    shutil.copytree(store.folder, merged.folder)
    shutil.copy(paths(store)[1], merged.folder / "renamed.h5")
    assert [episode.id for episode in merged] == list(store.summaries())
    assert merged.scan()[1] == {}


def test_nothing_is_overwritten_or_written_outside(store, episode):
    with pytest.raises(StoreError, match="already has"):
        store.add(episode)
    with pytest.raises(StoreError, match="is not an id"):
        store.add(dataclasses.replace(episode, id="../escape"))
    with pytest.raises(StoreError, match=r"qvel has 5 rows, not T \+ 1"):
        store.add(dataclasses.replace(episode, id="short", qvel=episode.qvel[:5]))


def test_look_up_explains_a_miss(store):
    with pytest.raises(KeyError, match="has no episode 'x'"):
        store["x"]
    with pytest.raises(KeyError, match="3 ids start with"):
        store["Bottle"]


def test_damaged_and_foreign_files_are_named_and_the_rest_open(store):
    cut, newer, good = paths(store)
    cut.write_bytes(cut.read_bytes()[:5000])
    newer.write_bytes(newer.read_bytes().replace(b"format 1", b"format 3", 1))
    (store.folder / "notes.txt").write_text("hello")
    h5py.File(store.folder / "other.h5", "w").close()
    with pytest.warns(UserWarning, match="Skipped") as caught:
        assert [episode.id for episode in store] == [good.stem]
    text = "\n".join(str(warning.message) for warning in caught)
    for expected in (
        f"{cut.name}: damaged",
        f"{newer.name}: format 3 is newer",
        "notes.txt: not a",
        "other.h5: not a",
    ):
        assert expected in text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_any_changed_byte_of_the_content_is_noticed(collected, tmp_path, where, bits):
    content = bytearray(paths(collected)[1].read_bytes())
    content[512 + int(where * (len(content) - 512))] ^= bits
    (tmp_path / "flipped.h5").write_bytes(content)
    with pytest.raises(StoreError, match="checksum"):
        read_episode(tmp_path / "flipped.h5")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file.__setitem__("link", h5py.ExternalLink("other.h5", "/")), "a link"),
        (
            lambda file: file.create_dataset("raw", (4,), "u1", external=[("other.bin", 0, 4)]),
            "outside the file",
        ),
        (
            lambda file: file.create_dataset("huge", (2**40,), "u1", chunks=(1024,)),
            "more than the limit",
        ),
        (lambda file: file.__delitem__("milestones"), "milestones"),
    ],
)
def test_a_file_cannot_reach_outside_itself_or_exhaust_memory(short_store, edit, message):
    path = paths(short_store)[0]
    resealed(path, edit)
    with pytest.raises(StoreError, match=message):
        read_episode(path)


@pytest.mark.parametrize(
    "element",
    [
        '<include file="a.xml"/>',
        '<extension><plugin plugin="a"/></extension>',
        '<asset><mesh file="a.stl"/></asset>',
    ],
)
def test_an_embedded_scene_cannot_load_files_or_plug_ins(episode, element):
    episode.scene = dataclasses.replace(
        episode.scene, mjcf=episode.scene.mjcf.replace("</mujoco>", f"{element}</mujoco>")
    )
    with pytest.raises(StoreError, match="files or plug-ins"):
        source_of(episode)


def test_what_a_killed_writer_left_is_cleared_and_nothing_else(tmp_path):
    python(
        "import os, pathlib\n"
        "from mate_envs.base.files import replacing\n"
        "with replacing(pathlib.Path('a.html')): os._exit(0)"
    )
    Path(".theirs.partial").touch()
    assert len(list(tmp_path.iterdir())) == 2
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    with written_whole(Path("a.html"), ".html", overwrite=False):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == [".theirs.partial", "a.html"]
