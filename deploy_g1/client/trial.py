"""One trial as the control process reported it, and the episode that it makes."""

import uuid
from dataclasses import dataclass, field

import numpy as np

from deploy_g1.protocol.messages import Report
from deploy_g1.protocol.phases import IN_TRIAL, MARKED_FAILURE, SUCCESS, Phase
from mate_data.episode.camera_frames import Box, as_streams
from mate_data.episode.joint_episode import Event, JointEpisode
from mate_data.episode.provenance import actions_sha256, common_provenance
from mate_data.episode.provenance_types import Provenance
from mate_envs.base.arrays import Array
from mate_envs.base.json_types import JsonObject
from mate_envs.envs.config import mode_option
from mate_envs.robot.actions import ActionLayout
from mate_envs.sim.task import Task
from mate_envs.sim.wording import UNSEEN
from mate_envs.tasks.registry import Entry


@dataclass(frozen=True)
class TrialSetup:
    """What an episode records of the environment in which its trial ran.

    Attributes:
        entry: The registered task.
        agent: Which robot of the task the real one was.
        task_options: The task's arguments.
        layout: The layout of the actions.
        control_hz: The policy's steps per second.
        walker_sha256: The walker's hash, or `"unitree"`.
        robot: The way of walking, the finger order, the latency and the limits.
    """

    entry: Entry
    agent: str
    task_options: JsonObject
    layout: ActionLayout
    control_hz: int
    walker_sha256: str
    robot: JsonObject


def _stack(vectors: list[bytes]) -> Array:
    return np.array([np.frombuffer(vector, np.float32) for vector in vectors])


@dataclass
class Trial:
    """A trial in progress, or one that has ended.

    Attributes:
        task: The task.
        instruction: The robot's instruction.
        reports: Report t has the readings of tick t, and the action that was executed from them.
        frames: Each JPEG that the policy was given, with the tick in which it came.
        crop: The part of those images that was used.
        steps: How many actions have been sent.
        reason: Why it ended, or `""`.
        detail: The same as a sentence.
    """

    task: Task
    instruction: str
    reports: list[Report] = field(default_factory=list)
    frames: list[tuple[int, bytes]] = field(default_factory=list)
    crop: Box = (0, 0, 1, 1)
    steps: int = 0
    reason: str = ""
    detail: str = ""

    def add(self, report: Report) -> None:
        """Append the `report` of the next tick, unless the trial has ended."""
        if self.reason:
            return
        self.reports.append(report)
        if report["phase"] not in IN_TRIAL:
            self.reason = report["reason"]
            self.detail = report["detail"]

    @property
    def ticks(self) -> int:
        """How many ticks it has run."""
        return len(self.reports) - 1

    @property
    def world(self) -> str:
        """`"standin"` or `"hardware"`."""
        return "standin" if self.reports[0]["is_standin"] else "hardware"

    @property
    def success(self) -> bool:
        """Whether the operator has marked a success."""
        return self.reason == SUCCESS

    @property
    def failure(self) -> str:
        """Why it ended without a success, or `""`."""
        return "" if self.success else self.reason

    @property
    def terminated(self) -> bool:
        """Whether the task itself has ended, which takes the operator's mark or a fall."""
        is_marked = self.reason in (SUCCESS, MARKED_FAILURE)
        return is_marked or self.reports[-1]["phase"] == Phase.DAMPED

    @property
    def milestone(self) -> int:
        """How many milestones are reached. Nobody checks them, so a success reaches all at once."""
        return len(self.task.milestones) if self.success else 0

    def info(self) -> JsonObject:
        """Returns the `info` of the present step."""
        return {"is_success": self.success, "milestone": self.milestone, "failure": self.failure}

    def latest_vectors(self) -> dict[str, Array]:
        """Returns `agent_pos`, `joint_pos` and `joint_vel` of the latest tick."""
        proprio = self.reports[-1]["proprio"]
        return {key: np.frombuffer(vector, np.float32).copy() for key, vector in proprio.items()}

    def episode(self, setup: TrialSetup, driver: JsonObject) -> JointEpisode:
        """Make an episode of one robot, without scene state.

        Args:
            setup: The environment in which the trial ran.
            driver: The result of `describe_driver`.

        Returns:
            The episode, with a new id.
        """
        agent = setup.agent
        episode_id = f"{setup.entry.name}-{self.world}-{uuid.uuid4().hex[:10]}"
        actions = _stack([report["action"] for report in self.reports[:-1]])
        observations = {
            key: _stack([report["proprio"][key] for report in self.reports])
            for key in self.reports[0]["proprio"]
        }
        milestones = np.array([0] * self.ticks + [self.milestone], np.int16)
        events = []
        if self.success:
            events.append(Event(self.ticks, "milestone", "", self.task.milestones[-1].name))
        return JointEpisode(
            id=episode_id,
            task=setup.entry.id,
            success=self.success,
            failure=self.failure,
            terminated=self.terminated,
            rewards=np.diff(milestones).astype(np.float32),
            milestones=milestones,
            actions={agent: actions},
            intended_actions={agent: actions.copy()},
            observations={agent: observations},
            events=events,
            provenance=self._provenance(episode_id, setup, driver, actions),
            streams={agent: self._streams()},
        )

    def _provenance(
        self, episode_id: str, setup: TrialSetup, driver: JsonObject, actions: Array
    ) -> Provenance:
        by_robot = {setup.agent: actions}
        drivers = {setup.agent: driver | {"instruction": self.instruction}}
        provenance = common_provenance(episode_id, drivers, self.world)
        provenance["partner"] = "scripted" if self.world == "standin" else "person"
        provenance["actions_sha256"] = actions_sha256(by_robot, by_robot)
        provenance["task_options"] = setup.task_options
        provenance["control_hz"] = setup.control_hz
        provenance["walker_sha256"] = setup.walker_sha256
        provenance["robot"] = {**setup.robot, "mode_machine": self.reports[0]["mode_machine"]}
        env_options = mode_option(setup.layout, self.task)
        if self.task.role(setup.agent).is_unseen(self.instruction):
            env_options["wording"] = UNSEEN  # so that exports keep it out of training data
        if env_options:
            provenance["env_options"] = env_options
        return provenance

    def _streams(self) -> dict[str, Array]:
        times = np.array([report["time"] for report in self.reports])
        streams = {
            "time_s": times - times[0],
            "state_age_s": np.array([report["state_age_s"] for report in self.reports]),
            "paused": np.array([report["phase"] == Phase.PAUSED for report in self.reports]),
        }
        if self.frames:
            streams |= as_streams("head", self.frames, self.crop)
        return streams
