"""One trial as the control process reported it, and the episode that it makes."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deploy_g1.protocol.channel import Message
from deploy_g1.protocol.phases import IN_TRIAL, MARKED_FAILURE, SUCCESS, Phase
from mate_data.episode.camera_frames import Box, as_streams
from mate_data.episode.joint_episode import Event, JointEpisode
from mate_data.episode.provenance import actions_sha256, common_provenance
from mate_envs.base.arrays import Array
from mate_envs.control.controller import PROPRIO_PARTS
from mate_envs.sim.task import Task
from mate_envs.tasks.registry import Entry


def vectors(reports: list[Message]) -> dict[str, Array]:
    rows = np.array([np.frombuffer(report["proprio"], np.float32) for report in reports])
    return {key: rows[:, part].copy() for key, part in PROPRIO_PARTS.items()}


@dataclass
class Trial:
    """Report t has the readings of tick t, and the action that was executed from them."""

    task: Task
    reports: list[Message] = field(default_factory=list)
    frames: list[tuple[int, bytes]] = field(default_factory=list)
    #: Why it ended, or ``""``.
    reason: str = ""
    detail: str = ""

    def add(self, report: Message) -> None:
        if not self.reason:
            self.reports.append(report)
            if report["phase"] not in IN_TRIAL:
                self.reason, self.detail = report["reason"], report["detail"]

    @property
    def ticks(self) -> int:
        return len(self.reports) - 1

    @property
    def world(self) -> str:
        return "standin" if self.reports[0]["is_standin"] else "hardware"

    @property
    def success(self) -> bool:
        return self.reason == SUCCESS

    @property
    def terminated(self) -> bool:
        """Only a verdict or a fall is an end of the task itself."""
        return self.reason in (SUCCESS, MARKED_FAILURE) or self.reports[-1]["phase"] == Phase.DAMPED

    @property
    def milestone(self) -> int:
        """Nobody judges the steps on the way, so a success reaches them all at once."""
        return len(self.task.milestones) * self.success

    def info(self) -> dict[str, Any]:
        return {
            "is_success": self.success,
            "milestone": self.milestone,
            "failure": "" if self.success else self.reason,
        }

    def episode(
        self, entry: Entry, agent: str, driver: dict[str, Any], box: Box, **provenance: Any
    ) -> JointEpisode:
        world = self.world
        episode_id = f"{entry.name}-{world}-{uuid.uuid4().hex[:10]}"
        actions = np.array(
            [np.frombuffer(report["action"], np.float32) for report in self.reports[:-1]]
        )
        milestones = np.array([0] * self.ticks + [self.milestone], np.int16)
        times, ages, phases = (
            np.array([each[key] for each in self.reports])
            for key in ("time", "state_age_s", "phase")
        )
        streams = {
            "time_s": times - times[0],
            "state_age_s": ages,
            "paused": phases == Phase.PAUSED,
        }
        return JointEpisode(
            id=episode_id,
            task=entry.id,
            success=self.success,
            failure=self.info()["failure"],
            terminated=self.terminated,
            rewards=np.diff(milestones).astype(np.float32),
            milestones=milestones,
            actions={agent: actions},
            intended_actions={agent: actions.copy()},
            observations={agent: vectors(self.reports)},
            events=[Event(self.ticks, "milestone", "", self.task.milestones[-1].name)]
            * self.success,
            provenance={
                **common_provenance(episode_id, {agent: driver}, world),
                "partner": "scripted" if world == "standin" else "person",
                "actions_sha256": actions_sha256({agent: actions}, {agent: actions}),
                **provenance,
            },
            streams={
                agent: streams | (as_streams("head", self.frames, box) if self.frames else {})
            },
        )
