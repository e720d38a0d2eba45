"""The checks that need no simulation, and so apply to the episodes of a real robot too."""

import numpy as np

from mate_data.episode.camera_frames import check_frames
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import actions_sha256
from mate_data.verification.columns import OBSERVATION_TOLERANCE
from mate_data.verification.mismatch import Mismatch, refuse_ticks
from mate_envs.control.controller import Controller
from mate_envs.robot.readings import Readings


def check_numbers(episode: JointEpisode) -> None:
    """Check that the actions of `episode` are within their bounds, and its observations finite."""
    layout = episode.layout
    for actions in (*episode.actions.values(), *episode.intended_actions.values()):
        is_within = (actions >= layout.low) & (actions <= layout.high)
        refuse_ticks(~is_within.all(axis=1), "an action is out of bounds or not a number")
    for agent, observations in episode.observations.items():
        for key, values in observations.items():
            refuse_ticks(~np.isfinite(values).all(axis=1), f"{key} of {agent} is not a number")


def check_labels(episode: JointEpisode) -> None:
    """Check that the actions of `episode` are the recorded ones.

    Physics cannot confirm what a driver intended, nor an action that a rate limit cut short.
    """
    for agent, driver in episode.provenance.get("drivers", {}).items():
        is_noisy = driver.get("noise") or driver.get("veer")
        if agent in episode.actions and driver.get("kind") == "expert" and not is_noisy:
            differs = (episode.intended_actions[agent] != episode.actions[agent]).any(axis=1)
            refuse_ticks(
                differs,
                f"the intended action of {agent} is not the executed one, though it had no noise",
            )
    recorded = episode.provenance.get("actions_sha256")
    if recorded not in (None, actions_sha256(episode.actions, episode.intended_actions)):
        raise Mismatch(
            0, "from here on, an action or an intended action is not the one that was recorded"
        )


def check_sensors(episode: JointEpisode) -> None:
    """Check an `episode` without scene state.

    Its `agent_pos` must follow from its joints, and every camera frame must decode.
    """
    layout = episode.layout
    controller = Controller(1, action_layout=layout)
    for agent, observations in episode.observations.items():
        stored = observations["agent_pos"]
        gyro = stored[:, : layout.measured.start]
        gravity = stored[:, layout.measured.stop :]
        sensors = np.hstack([gyro, gravity, observations["joint_pos"], observations["joint_vel"]])
        found = controller.proprioception(Readings(sensors))[:, layout.proprio_parts["agent_pos"]]
        is_wrong = (np.abs(found - stored) > OBSERVATION_TOLERANCE).any(axis=1)
        refuse_ticks(is_wrong, f"agent_pos of {agent} does not follow from its joint_pos")
        check_frames(episode, agent)
