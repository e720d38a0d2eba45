"""Episodes of a walker that is not the shipped one outlive its file."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import mate_data
from mate_data.jobs.executor import Executor
from mate_data.playback.rebuild import rebuild_options
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_data.verification import verify
from tests.helpers import changed_walker, falcon_like, mate, python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]


def recorded(walker, **options):
    store = mate_data.EpisodeStore("store")
    (outcome,) = collect(Setting("BottleRelay", {"walker": str(walker), **options}), store, 1)
    return store[outcome.id]


def test_they_verify_augment_and_export_on_a_machine_that_never_had_the_file(own_cache):
    episode = recorded(path := changed_walker("mine.npz"))
    assert episode.success and episode.walker == path.read_bytes()
    assert "mine" not in json.dumps(episode.provenance)
    path.unlink()
    for command in (
        ["verify"],
        ["augment", "--variants", 1],
        ["export", "minari", "--id", "mine/relay-v0"],
    ):
        shutil.rmtree(own_cache)
        assert (result := mate(*command, "store")).returncode == 0, result.stderr
    assert [each.walker for each in mate_data.EpisodeStore("store")] == [episode.walker] * 2
    code = (
        "import minari\n"
        "env = minari.load_dataset('mine/relay-v0').recover_environment()\n"
        "print(env.unwrapped.team.walker_sha256)"
    )
    assert python(code).stdout.strip() == episode.provenance["walker_sha256"]


def test_each_walker_has_its_own_ids_and_verifies_only_its_own_episodes():
    ours, other, onnx = (
        recorded(each, max_cycles=60)
        for each in ("mate", changed_walker("a.npz"), falcon_like("b.onnx"))
    )
    assert len({ours.id, other.id, onnx.id}) == 3 and ours.walker == b""
    assert verify(other).ok and verify(onnx).ok
    for name, expected in (
        ("mate", ours),
        ("a.npz", other),
        (onnx.provenance["walker_sha256"], onnx),
    ):
        assert [
            each.id
            for each in Selection(options={"walker": name}).of(mate_data.EpisodeStore("store"))
        ] == [expected.id]
    claimed = {**other.provenance, "walker_sha256": ours.provenance["walker_sha256"]}
    assert "from the physics" in verify(replace(other, walker=b"", provenance=claimed)).problem
    for walker in (b"", onnx.walker):
        assert "neither in it nor installed" in verify(replace(other, walker=walker)).problem


def test_workers_get_the_walker_that_the_file_held_at_the_start():
    store, first = mate_data.EpisodeStore("store"), changed_walker("w.npz").read_bytes()
    outcomes = collect(
        Setting("BottleRelay", {"walker": "w.npz", "max_cycles": 5}), store, 2, executor=Executor(2)
    )
    changed_walker("w.npz", actor_b3=np.zeros(12))
    assert [store[outcome.id].walker for outcome in outcomes] == [first] * 2


def test_an_episode_cannot_name_a_file_as_its_walker(episode):
    episode.provenance["env_options"]["walker"] = str(changed_walker("a.npz"))
    assert "walker" not in rebuild_options(episode)
