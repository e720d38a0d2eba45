"""An episode as LeRobot's frames. Only keys under ``observation`` become policy inputs; so does every image."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.keypoints import keypoints
from mate_data.exports.view import View, rendered
from mate_data.playback.rebuild import simulation_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.observations.observer import PRIVILEGED_KEY, PROPRIO_NAMES
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.robot.action import ACTION_NAMES

EVENT_KINDS = ("grasp", "release", "contact_begin", "contact_end", "milestone")
_SMALLEST_VIDEO_SIDE = 32


class Frames:
    """Frame k is the state and action at tick ``k * 50 / fps``. Rewards and events are summed up to the next frame."""

    def __init__(self, episode: JointEpisode, view: View, fps: int) -> None:
        self._episode, self._view = episode, view
        self._senses = view.observation_configs(episode)
        self._stride = ticks_per_step(fps, "fps")
        self.rows = np.arange(0, len(episode), self._stride)
        #: Each numeric key's rows, and the names of its entries.
        self.columns: dict[str, tuple[Array, list[str] | None]] = (
            self._robot_columns() | self._team_columns()
        )
        provenance = episode.provenance
        self._texts = {
            f"provenance.{key}": str(provenance.get(key, ""))
            for key in ("origin", "world", "root_id", "seed")
        }
        self._texts |= {
            "provenance.episode_id": episode.id,
            "provenance.task": episode.task,
            "provenance.agent": view.agent,
            "provenance.walker": provenance.get("walker_sha256", ""),
        }
        self._texts |= {
            f"provenance.{key}": text for key, text in view.image_record(provenance).items()
        }
        instructions = {
            agent: provenance["drivers"][agent]["instruction"] for agent in self._senses
        }
        self.task = (
            " ".join(f"{a}: {text}" for a, text in instructions.items())
            if view.agent == ALL
            else instructions[view.agent]
        )

    def _prefix(self, agent: str, separator: str) -> str:
        return f"{agent}{separator}" if self._view.agent == ALL else ""

    def _joined(self, by_agent: dict[str, Array], names: Any) -> tuple[Array, list[str]]:
        """The robots' vectors side by side. ``names`` is one list for all, or a mapping by robot."""
        rows = np.concatenate([by_agent[agent][self.rows] for agent in self._senses], axis=1)
        return rows, [
            self._prefix(a, ".") + name
            for a in self._senses
            for name in (names[a] if isinstance(names, dict) else names)
        ]

    def _robot_columns(self) -> dict[str, Any]:
        episode = self._episode

        def observed(key: str, names: Any) -> tuple[Array, list[str]]:
            return self._joined(
                {agent: episode.observations[agent][key] for agent in self._senses}, names
            )

        columns = {
            "observation.state": observed("agent_pos", PROPRIO_NAMES["agent_pos"]),
            "action": self._joined(episode.intended_actions, ACTION_NAMES),
            "privileged.executed_action": self._joined(episode.actions, ACTION_NAMES),
            **{
                f"privileged.{key}": observed(key, PROPRIO_NAMES[key])
                for key in ("joint_pos", "joint_vel")
            },
        }
        if self._view.obs_mode == "state":
            names = PrivilegedState(simulation_of(episode).index).names
            columns[f"observation.{PRIVILEGED_KEY}"] = observed(PRIVILEGED_KEY, names)
        return columns | (self._keypoint_columns() if self._view.keypoints else {})

    def _keypoint_columns(self) -> dict[str, Any]:
        if self._view.obs_mode != "pixels":
            raise InputError("Keypoints are places in images, so they need --obs-mode pixels.")
        simulation = simulation_of(self._episode)
        return {
            f"privileged.keypoints.{self._prefix(agent, '_')}{name}": keypoints(
                self._episode, simulation, f"{agent}/{name}", self.rows
            )
            for agent, senses in self._senses.items()
            for name in senses.cameras
        }

    def _team_columns(self) -> dict[str, Any]:
        episode, last = self._episode, (self.rows == self.rows[-1])[:, None]
        events = np.zeros((len(self.rows), len(EVENT_KINDS)), np.float32)
        for event in episode.events:  # an event in row t is the work of action t - 1
            concerned = (
                not event.agent or event.agent in self._senses or event.other in self._senses
            )
            if concerned and event.kind in EVENT_KINDS and event.tick > 0:
                events[(event.tick - 1) // self._stride, EVENT_KINDS.index(event.kind)] += 1
        return {
            "next.reward": (np.add.reduceat(episode.rewards, self.rows)[:, None], None),
            "next.done": (last, None),
            "next.success": (last & episode.success, None),
            "privileged.events": (events, list(EVENT_KINDS)),
            "privileged.milestone": (episode.milestones[self.rows, None].astype(np.int64), None),
            "provenance.tick": (self.rows[:, None].astype(np.int64), None),
        }

    def _image_key(self, agent: str, name: str) -> str:
        return f"observation.images.{self._prefix(agent, '_')}{name}"

    def features(self) -> dict[str, dict[str, Any]]:
        features: dict[str, dict[str, Any]] = {
            key: {"dtype": str(rows.dtype), "shape": rows.shape[1:], "names": names}
            for key, (rows, names) in self.columns.items()
        }
        features |= {key: {"dtype": "string", "shape": (1,), "names": None} for key in self._texts}
        for agent, senses in self._senses.items():
            for camera in senses.cameras:
                if any(side % 2 or side < _SMALLEST_VIDEO_SIDE for side in senses.image_shape):
                    raise InputError(
                        f"A video needs even sides of {_SMALLEST_VIDEO_SIDE} or more, not {senses.image_shape}."
                    )
                video = {"dtype": "video", "names": ["height", "width", "channels"]}
                features[self._image_key(agent, camera)] = {
                    **video,
                    "shape": (*senses.image_shape, 3),
                }
                if senses.depth:
                    depth = {
                        **video,
                        "shape": (*senses.image_shape, 1),
                        "info": {"is_depth_map": True},
                    }
                    features[self._image_key(agent, f"depth_{camera}")] = depth
        return features

    def images(self, rows: list[int]) -> Iterator[dict[str, Array]]:
        for by_agent in rendered(self._episode, self._senses, rows, self._view.fine):
            found: dict[str, Array] = {}
            for agent, entries in by_agent.items():
                found |= {
                    self._image_key(agent, name): image
                    for name, image in entries.pop("pixels", {}).items()
                }
                found |= {
                    self._image_key(agent, name): depth[..., None]
                    for name, depth in entries.items()
                }
            yield found

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for k, images in enumerate(self.images(self.rows.tolist())):
            yield (
                {key: rows[k] for key, (rows, _) in self.columns.items()}
                | self._texts
                | images
                | {"task": self.task}
            )
