"""``deploy_g1/G1Real-v0``: one robot of a task, on a physical G1."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import gymnasium

from deploy_g1.client.connection import Connection
from deploy_g1.client.terminal import ctrl_c_deferred, tell, terminal_name
from deploy_g1.client.trial import Trial, vectors
from deploy_g1.link import camera as head_camera
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.phases import BAD_ACTION, CONFIRMING, IN_TRIAL, Phase, prompt
from deploy_g1.protocol.sdk import require_sdk
from deploy_g1.protocol.settings import BUILTIN, D435_FOVY_DEG, ConnectionSettings, Limits
from mate_data.episode.camera_frames import Box, picture
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import as_json, describe_driver
from mate_data.recording.recorder import INTERRUPTED
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, ticks_per_step
from mate_envs.base.errors import InputError, ResetNeeded, unknown
from mate_envs.base.options import flag, plain, whole_number
from mate_envs.control.walkers.finding import find_walker, name_of
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    Cameras,
    ImageSize,
    ObservationConfig,
    observation_configs,
)
from mate_envs.observations.observer import PROPRIO_NAMES, Observation, observation_space
from mate_envs.robot.action import action_space, checked
from mate_envs.robot.actions import STANDARD
from mate_envs.sim.progress import TIME_LIMIT
from mate_envs.tasks.registry import find_task

#: What stands for a walker's hash when Unitree's controller walks.
BUILTIN_WALKER = "unitree"
MOST_TRIAL_S = 600
_SIMULATED = ("partner", "partner_look", "randomize", "reward_mode", "image_every", "fine_images")
_OF_THE_BUILD = ("locked_waist", "torque_limits")
_Sink = Callable[[JointEpisode], object]


def _real_senses(senses: ObservationConfig) -> ObservationConfig:
    if senses.obs_mode == "state":
        raise InputError(
            "obs_mode='state' holds the true places of objects and partners, which only a simulator knows. "
            "On a real robot, use 'pixels' or 'proprio'."
        )
    if senses.depth:
        raise InputError("teleimager streams no depth, so a real robot has none.")
    if others := [name for name in senses.cameras if name != "head"]:
        raise InputError(
            f"A stock G1 has the head camera only, not {others[0]}. Give cameras='head'."
        )
    return senses


class G1RealEnv(gymnasium.Env[Observation, Array]):
    """Time passes by itself. ``reset`` waits for the operator, and ``step`` returns when its period is over.

    Other options are those of ``ConnectionSettings``, ``Limits`` and the task.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 50}  # noqa: RUF012
    layout = STANDARD

    def __init__(
        self,
        task: str,
        interface: str,
        *,
        agent: str | None = None,
        obs_mode: str = "pixels",
        cameras: Cameras = None,
        image_size: ImageSize = DEFAULT_IMAGE_WIDTH,
        depth: bool = False,
        control_hz: int = 50,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        camera_host: str | None = None,
        camera_fovy_deg: float = D435_FOVY_DEG,
        keyboard: bool = True,
        **options: Any,
    ) -> None:
        own = [name for name in locals() if name not in ("self", "options")]
        self.entry = entry = find_task(task)
        known = {
            ConnectionSettings: [each.name for each in fields(ConnectionSettings)],
            Limits: [each.name for each in fields(Limits)],
        }
        for name in options.keys() - {*known[ConnectionSettings], *known[Limits], *entry.defaults}:
            if name in _SIMULATED:
                raise InputError(
                    f"{name} is an option of the simulator. Here the scene and the partner are real."
                )
            if name in _OF_THE_BUILD:
                raise InputError(
                    f"{name} is an option of the simulator. A real robot reports its own build."
                )
            raise unknown(
                "option",
                name,
                dict.fromkeys([*own, *known[ConnectionSettings], *known[Limits], *entry.defaults]),
            )

        def given(names: Sequence[str]) -> dict[str, Any]:
            return {name: options[name] for name in names if name in options}

        self.task = entry.task(given([*entry.defaults]))
        self._task_options = as_json(
            plain(entry.defaults | given([*entry.defaults])), "A task option"
        )
        self.agent = self.task.default_agent if agent is None else agent
        self.task_description = self.task.role(self.agent).instruction
        self.observation_config = _real_senses(
            observation_configs(self.task.cameras, obs_mode, cameras, image_size, depth)[self.agent]
        )
        self.observation_space, self.action_space = (
            observation_space(self.observation_config, 0),
            action_space(),
        )
        self._ticks_per_step = ticks_per_step(control_hz)
        self.control_hz = TICK_HZ // self._ticks_per_step
        steps = (
            math.ceil(self.task.time_limit_s * self.control_hz)
            if max_cycles is None
            else max_cycles
        )
        self._max_episode_steps = whole_number(
            "max_cycles", steps, 1, MOST_TRIAL_S * self.control_hz
        )
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode, self.metadata = (
            render_mode,
            {**self.metadata, "render_fps": self.control_hz},
        )
        self._limits, self._keyboard = Limits(**given(known[Limits])), flag("keyboard", keyboard)
        self._camera_address = head_camera.camera_address(camera_host, interface)
        self._fovy_deg = head_camera.checked_fovy(camera_fovy_deg)
        sha256 = find_walker(options.get("walker")).sha256
        options["walker"] = name_of(sha256)
        self.settings = ConnectionSettings(interface, **given(known[ConnectionSettings]))
        self.walker_sha256 = BUILTIN_WALKER if self.settings.walking == BUILTIN else sha256
        require_sdk()

        self._connection: Connection | None = None
        self._stream: head_camera.Stream | None = None
        self._box: Box = (0, 0, 1, 1)
        self._terminal = ""
        self._sinks: list[tuple[dict[str, Any], _Sink]] = []
        self._trial: Trial | None = None
        self._trials = self._steps = self._row = 0
        #: Why the last trial ended, as a sentence.
        self.ending = ""
        #: ``hardware`` or ``standin``, from the first trial on.
        self.world = ""

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """The name of each entry of each vector that the robot can observe."""
        self.task.role(agent)
        return dict(PROPRIO_NAMES)

    def record_to(self, sink: _Sink, driver: Mapping[str, Any]) -> None:
        """For ``mate_data.Record``."""
        if self.settings.dry_run:
            raise InputError("A dry run executes no action, so there is nothing to record.")
        self._sinks.append((describe_driver(self.task, self.agent, driver), sink))

    def _connect(self) -> Connection:
        if self._connection is None or not self._connection.channel.is_open:
            if self._stream is None and (self.observation_config.cameras or self.render_mode):
                self._stream = head_camera.Stream(head_camera.find_stream(*self._camera_address))
            if self._stream:
                self._box = head_camera.crop(*self._stream.first_size(), self._fovy_deg)
            self._terminal = terminal_name() if self._keyboard else ""
            self._connection = Connection.attached(
                self.settings,
                step_s=1 / self.control_hz,
                limits=asdict(self._limits),
                camera=self._stream.endpoint if self._stream else "",
                terminal=self._terminal,
            )
        return self._connection

    @contextlib.contextmanager
    def _stopping_on_error(self, reason: str = INTERRUPTED) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.interrupt(reason, str(error) or "The program was interrupted.")
            raise

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The seed has no effect on the robot."""
        if options:
            raise InputError(
                f"A real scene is set by hand, so reset cannot take {next(iter(options))!r}."
            )
        super().reset(seed=seed)
        self.interrupt()
        connection, phase = self._connect(), ""
        self._trials += 1
        with self._stopping_on_error():
            connection.channel.send("start", trial=self._trials)
            while (report := connection.next())["trial"] != self._trials or report[
                "phase"
            ] not in IN_TRIAL:
                if report["trial"] == self._trials and report["reason"]:
                    limp = " It is limp: close the environment, and bring it up again."
                    raise RobotError(report["detail"] + limp * (report["phase"] == Phase.DAMPED))
                if (
                    report["trial"] == self._trials
                    and phase != (phase := report["phase"])
                    and phase in CONFIRMING
                ):
                    tell(prompt(phase, bool(self._terminal)))
            self._trial, self._steps, self._row = Trial(self.task, [report]), 0, 0
            self.world = self._trial.world
            return self._observe(self._trial), self._trial.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        trial, connection = self._trial, self._connection
        if trial is None or connection is None:
            raise ResetNeeded("No trial is in progress. Call reset() first.")
        with self._stopping_on_error(BAD_ACTION):
            sent = checked(action, self.agent).tobytes()
        with self._stopping_on_error():
            self._steps += 1
            connection.channel.send("act", action=sent, step=self._steps, time=time.monotonic())
            due = self._row + self._ticks_per_step
            while not trial.reason and (
                trial.ticks < due
                or trial.reports[-1]["step"] < self._steps
                or connection.has_more()
            ):
                trial.add(connection.next())
            self._row = trial.ticks
            observation = self._observe(trial)
        if trial.reason or trial.ticks >= self._max_episode_steps * self._ticks_per_step:
            self.interrupt(TIME_LIMIT, "The time is up.")
        truncated = bool(trial.reason) and not trial.terminated
        return observation, float(trial.milestone), trial.terminated, truncated, trial.info()

    def _observe(self, trial: Trial) -> Observation:
        observation: Observation = {
            key: rows[0] for key, rows in vectors(trial.reports[-1:]).items()
        }
        if self._stream and self.observation_config.cameras:
            fresh = self._stream.poll()
            observation["pixels"] = {
                "head": picture(self._stream.jpeg, self._box, self.observation_config.image_shape)
            }
            if self._sinks and (fresh or not trial.frames):
                trial.frames.append((trial.ticks, self._stream.jpeg))
        return observation

    @ctrl_c_deferred()
    def interrupt(
        self, reason: str = INTERRUPTED, detail: str = "The trial was cut short."
    ) -> None:
        """Make the robot stand, and end the trial if there is one. An earlier cause of its end outranks this one."""
        trial, self._trial = self._trial, None
        if connection := self._connection:
            connection.channel.send("stop", reason=reason, detail=detail[:1000])
            with contextlib.suppress(RobotError):
                while trial and not trial.reason:
                    trial.add(connection.next())
        if trial:
            trial.reason, self.ending = trial.reason or reason, trial.detail or detail
            for driver, sink in self._sinks if trial.ticks else ():
                sink(
                    trial.episode(
                        self.entry, self.agent, driver, self._box, **self._provenance(trial)
                    )
                )

    def _provenance(self, trial: Trial) -> dict[str, Any]:
        settings = {
            name: getattr(self.settings, name)
            for name in ("walking", "index_first", "motor_latency_ms")
        }
        return {
            "task_options": self._task_options,
            "control_hz": self.control_hz,
            "walker_sha256": self.walker_sha256,
            "robot": plain(
                settings | asdict(self._limits) | {"mode_machine": trial.reports[0]["variant"]}
            ),
        }

    def render(self) -> Any:
        if self.render_mode is None or self._stream is None:
            return None
        if not self.observation_config.cameras:  # else it shows what the policy saw
            self._stream.poll()
        return picture(self._stream.jpeg, self._box, RENDER_SHAPE)

    def close(self) -> None:
        """An armed robot goes on standing, with its arms and grip held, until the operator releases it."""
        try:
            self.interrupt()
        finally:
            connection, stream, self._connection, self._stream = (
                self._connection,
                self._stream,
                None,
                None,
            )
            if stream:
                stream.close()
            if connection:
                with contextlib.closing(connection.channel), contextlib.suppress(RobotError):
                    if connection.ask("detach")["phase"] == Phase.HOLDING:
                        first = (
                            ""
                            if self.settings.walking == BUILTIN
                            else "HANG IT UP, since it will go limp. Then "
                        )
                        tell(
                            f"The robot stands and holds its pose. To give it up: {first}hold Select on the remote "
                            f"for 2 s, or run `mate deploy release --interface {self.settings.interface}`."
                        )
