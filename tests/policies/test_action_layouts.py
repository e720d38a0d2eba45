"""Policies follow the environment's action layout, and are refused with another."""

import sys
from pathlib import Path

import gymnasium
import msgpack
import numpy as np
import pytest

from mate_envs import InputError
from mate_envs.robot.actions import STANDARD, action_layout, lookup, modes
from mate_policies import Checkpoint, evaluate
from mate_policies.contract import Contract
from mate_policies.tables import Tables
from tests.helpers import REFERENCE, RELEASED
from tests.policies.test_checkpoint import RELAY, edited
from tests.policies.test_remote import server

pytestmark = pytest.mark.slow

MODE = "two_per_hand"
MODE_FILE = """
from dataclasses import replace

import numpy as np

from mate_envs.robot.actions import STANDARD, ActionLayout

def finger_targets(hands):
    return STANDARD.finger_targets(hands.reshape(-1, 2, 2).mean(axis=2))

def measure(readings, heights):
    measured = STANDARD.measure(readings, heights)
    return np.hstack([measured[:, :-2], np.repeat(measured[:, -2:], 2, axis=1)])

hands = [
    replace(entry, name=f"{entry.name}_{half}")
    for entry in STANDARD.entries[STANDARD.hands]
    for half in ("a", "b")
]
entries = [*STANDARD.entries[: STANDARD.hands.start], *hands]
LAYOUT = ActionLayout("two_per_hand", entries, finger_targets, measure)
"""


@pytest.fixture
def wider(monkeypatch, tmp_path):
    """A second action mode, installed as one file."""
    folder = tmp_path / "modes"
    folder.mkdir()
    (folder / f"{MODE}.py").write_text(MODE_FILE)
    monkeypatch.setattr(modes, "__path__", [*modes.__path__, str(folder)])
    yield action_layout(MODE)
    del sys.modules[f"{modes.__name__}.{MODE}"]
    lookup._imported.cache_clear()


def names_of(layout):
    return {"action_names": list(layout.names), "state_names": list(layout.agent_pos_names)}


def test_a_released_contract_means_the_standard_mode(wider):
    released = Contract.of_checkpoint(Path(RELEASED))
    assert released.layout is STANDARD
    assert "action_mode" not in released.env_options
    assert Contract.parse({"format": 1, "control_hz": 10}, "mine").layout is STANDARD


def test_a_dataset_has_the_layout_that_its_action_names_describe(pixel_dataset, foreign):
    assert Tables(pixel_dataset).layout is STANDARD
    assert Tables(foreign).layout is None


def test_a_standard_checkpoint_is_refused_in_another_mode(lerobot, wider):
    policy = Checkpoint(REFERENCE)
    for run in (
        lambda: policy.check(gymnasium.make(RELAY, **policy.env_options, action_mode=MODE)),
        lambda: gymnasium.make(RELAY, agent="robot_0", partner=policy, action_mode=MODE),
        lambda: evaluate(RELAY, REFERENCE, 1, options={"action_mode": MODE}),
    ):
        with pytest.raises(InputError, match=r"another action layout.*action_mode=standard"):
            run()


def test_a_checkpoint_of_another_mode_asks_for_it_and_is_refused_without_it(lerobot, wider):
    folder = edited(**names_of(wider))
    policy = Checkpoint(folder)
    assert policy.env_options["action_mode"] == MODE
    policy.check(gymnasium.make(RELAY, **policy.env_options))
    for run in (
        lambda: gymnasium.make(RELAY, agent="robot_0", partner=policy),
        lambda: evaluate(RELAY, "zero", 1, against=folder),
    ):
        with pytest.raises(InputError, match=f"another action layout.*action_mode={MODE}"):
            run()


def test_a_function_must_give_as_many_numbers_as_the_layout_has(wider):
    options = {"action_mode": MODE, "obs_mode": "proprio", "max_cycles": 4}
    result = evaluate(RELAY, lambda seen: np.tile(wider.ready(), (2, 1)), 1, options=options)
    assert result["failures"] == {"time_limit": 1}
    with pytest.raises(InputError, match=r"not \(23,\) or \(steps, 23\)"):
        evaluate(RELAY, lambda seen: STANDARD.ready(), 1, options=options)


def test_a_server_brings_its_action_mode_and_a_rival_shares_it(wider):
    def answer(message, connection):
        return msgpack.packb({"actions": wider.ready().tolist()})

    with server({"mate": {"control_hz": 10, **names_of(wider)}}, answer) as url:
        result = evaluate(RELAY, url, 1, options={"max_cycles": 2}, against="zero")
    assert result["options"]["action_mode"] == MODE
    assert result["comparison"]["neither"] == 1
