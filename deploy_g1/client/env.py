"""`deploy_g1/G1Real-v0`: one robot of a task, on a physical G1."""

import contextlib
import inspect
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any, TypeVar

import gymnasium
from typing_extensions import override

from deploy_g1.client.connection import Connection
from deploy_g1.client.head_camera import HeadCamera
from deploy_g1.client.options import (
    check_names_the_object,
    check_observable,
    check_option_names,
    check_sentence,
)
from deploy_g1.client.terminal import ctrl_c_deferred, notify, terminal_name
from deploy_g1.client.trial import Trial, TrialSetup
from deploy_g1.link.camera import camera_address, checked_fovy
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.messages import PROTOCOL, Act, Attach, Detach, Report, Start, Stop
from deploy_g1.protocol.phases import BAD_ACTION, CONFIRMING, HOW_TO_RISE, IN_TRIAL, Phase, prompt
from deploy_g1.protocol.sdk import require_sdk
from deploy_g1.protocol.settings import (
    BUILTIN,
    D435_FOVY_DEG,
    SETTING_NAMES,
    Limits,
    settings_for,
)
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import as_json, describe_driver
from mate_data.recording.recorder import INTERRUPTED
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, ticks_per_step
from mate_envs.base.errors import InputError, ResetNeeded, unknown
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import flag, plain, whole_number
from mate_envs.control.walkers.finding import find_walker
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    Cameras,
    ImageSize,
    observation_configs,
)
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.spaces import Observation, observation_parts, proprio_names
from mate_envs.sim.progress import TIME_LIMIT
from mate_envs.tasks.meshes import without_folders
from mate_envs.tasks.registry import find_task

#: What stands for a walker's hash when Unitree's controller walks.
BUILTIN_WALKER = "unitree"
MAX_TRIAL_S = 600
_MAX_DETAIL_CHARACTERS = 1000
_LIMIT_NAMES = [field.name for field in fields(Limits)]

_Sink = Callable[[JointEpisode], object]
_Value = TypeVar("_Value")


def _among(options: Mapping[str, _Value], names: Iterable[str]) -> dict[str, _Value]:
    return {name: options[name] for name in names if name in options}


class G1RealEnv(gymnasium.Env[Observation, Array]):
    """A physical G1, or its stand-in, with the simulator's spaces.

    Time passes by itself: `reset` waits for the operator, and `step` returns when its period is
    over. Nothing is connected to before the first `reset`.

    Args:
        task: The task's name, such as `"BottleRelay"`.
        interface: The network interface on which DDS finds the robot. The stand-in's is `"lo"`.
        agent: Which robot of the task it is. By default, the task's own choice.
        obs_mode: `"pixels"` or `"proprio"`.
        cameras: Only `"head"` exists. By default, those of the robot's role.
        image_size: The width of a 4:3 image, or a height and a width.
        depth: Must be False.
        segmentation: Must be False.
        camera_info: Must be False.
        observe_instruction: Whether the observation also has `task_description`, as text.
        task_description: The robot's instruction. Give it if it depends on the scene that a
            person sets. By default, the role's own, which calls a random object "object".
        control_hz: The steps per second.
        max_cycles: The most steps of a trial. By default, the task's time limit.
        render_mode: None, or `"rgb_array"` for the head camera's image.
        camera_host: teleimager's `HOST` or `HOST:PORT`, if it is not at its usual address.
        camera_fovy_deg: The head image's vertical field of view.
        keyboard: Whether the terminal's keys reach the robot.
        **options: The fields of `ConnectionSettings` and `Limits`, and the task's arguments.

    Attributes:
        layout: The layout of the actions.
        task_description: The instruction that a policy gets and a trial records. Assign another
            before a `reset` to change it.
        ending: Why the last trial ended, as a sentence.
        world: `"hardware"` or `"standin"`, from the first trial on.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 50}  # noqa: RUF012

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
        segmentation: bool = False,
        camera_info: bool = False,
        observe_instruction: bool = False,
        task_description: str | None = None,
        control_hz: int = 50,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        camera_host: str | None = None,
        camera_fovy_deg: float = D435_FOVY_DEG,
        keyboard: bool = True,
        **options: Any,  # noqa: ANN401 (gym.make passes on any keyword; each is checked below)
    ) -> None:
        self.entry = find_task(task)
        own_names = inspect.signature(G1RealEnv).parameters.keys() - {"options"}
        known = [*sorted(own_names), *SETTING_NAMES, *_LIMIT_NAMES, *self.entry.defaults]
        check_option_names(options, known)

        task_options = _among(options, self.entry.defaults)
        self.task = self.entry.task(task_options)
        recorded = self.entry.recorded_options(task_options)
        recorded = without_folders(recorded, plain(self.entry.defaults), self.task)
        self._task_options = as_json(recorded, "A task option")
        self.agent = self.task.default_agent if agent is None else agent
        own_sentence = self.task.instruction(self.agent)  # refuses an unknown robot
        self.task_description = own_sentence if task_description is None else task_description
        check_sentence(self.task_description)
        configs = observation_configs(
            self.task.cameras,
            obs_mode,
            cameras,
            image_size,
            depth,
            segmentation=segmentation,
            camera_info=camera_info,
            observe_instruction=observe_instruction,
        )
        self.observation_config = configs[self.agent]
        check_observable(self.observation_config)

        self._ticks_per_step = ticks_per_step(control_hz)
        self.control_hz = TICK_HZ // self._ticks_per_step
        if max_cycles is None:
            max_cycles = math.ceil(self.task.time_limit_s * self.control_hz)
        most_steps = MAX_TRIAL_S * self.control_hz
        self._max_episode_steps = whole_number("max_cycles", max_cycles, 1, most_steps)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": self.control_hz}

        self._limits = Limits(**_among(options, _LIMIT_NAMES))
        self._uses_keyboard = flag("keyboard", keyboard)
        self._camera_address = camera_address(camera_host, interface)
        self._fovy_deg = checked_fovy(camera_fovy_deg)
        self.settings = settings_for(self.task, {**options, "interface": interface})
        walker_sha256 = find_walker(self.settings.walker).sha256
        self.walker_sha256 = BUILTIN_WALKER if self.settings.walking == BUILTIN else walker_sha256
        self.layout = self.settings.load_layout()
        self.action_space = self.layout.box()
        sentences = [*self.task.all_wordings, self.task_description]
        parts = observation_parts(self.observation_config, 0, self.layout, sentences)
        self.observation_space = gymnasium.spaces.Dict(parts)
        require_sdk()

        self.ending = ""
        self.world = ""
        self._connection: Connection | None = None
        self._camera: HeadCamera | None = None
        self._terminal = ""
        self._sinks: list[tuple[JsonObject, _Sink]] = []
        self._trial: Trial | None = None
        self._trial_number = 0

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """Returns the name of each entry of each vector that the robot `agent` can observe."""
        self.task.role(agent)  # refuses an unknown robot
        return proprio_names(self.layout)

    def record_to(self, sink: _Sink, driver: Mapping[str, object]) -> None:
        """Record each trial. `mate_data.Record` calls this.

        Args:
            sink: Is called with each trial's episode.
            driver: The description of who drives the robot.
        """
        if self.settings.dry_run:
            raise InputError("A dry run executes no action, so there is nothing to record.")
        described = describe_driver(self.task, self.agent, driver, self.task_description)
        self._sinks.append((described, sink))

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observation, JsonObject]:
        """End any trial, and wait until the operator has started the next.

        Args:
            seed: Has no effect on the robot.
            options: Must be empty.

        Returns:
            The first observation and the info.

        Raises:
            RobotError: If the trial is refused or stopped before it begins.
        """
        if options:
            raise InputError(
                f"A real scene is set by hand, so reset cannot take {next(iter(options))!r}."
            )
        super().reset(seed=seed)
        self.interrupt()
        check_sentence(self.task_description)
        check_names_the_object(self.task_description, self.task, self.agent)
        connection = self._connect()
        self._trial_number += 1
        with self._stopping_on_error():
            connection.channel.send(Start(kind="start", trial=self._trial_number))
            self._trial = Trial(
                self.task, self.task_description, [self._wait_for_trial(connection)]
            )
            self.world = self._trial.world
            return self._observe(self._trial), self._trial.info()

    @override
    def step(self, action: Array) -> tuple[Observation, float, bool, bool, JsonObject]:
        trial = self._trial
        connection = self._connection
        if trial is None or connection is None:
            raise ResetNeeded("No trial is in progress. Call reset() first.")
        with self._stopping_on_error(BAD_ACTION):
            checked = self.layout.checked(action, self.agent)
        with self._stopping_on_error():
            self._execute(checked, trial, connection)
            observation = self._observe(trial)
        if trial.reason or trial.ticks >= self._max_episode_steps * self._ticks_per_step:
            self.interrupt(TIME_LIMIT, "The time is up.")
        truncated = bool(trial.reason) and not trial.terminated
        return observation, float(trial.milestone), trial.terminated, truncated, trial.info()

    @ctrl_c_deferred()
    def interrupt(
        self, reason: str = INTERRUPTED, detail: str = "The trial was cut short."
    ) -> None:
        """Make the robot stand, and end the trial if there is one.

        Args:
            reason: The trial's `failure`, unless something else has ended it earlier.
            detail: The same as a sentence.
        """
        trial = self._trial
        self._trial = None
        connection = self._connection
        if connection:
            stop = Stop(kind="stop", reason=reason, detail=detail[:_MAX_DETAIL_CHARACTERS])
            connection.channel.send(stop)
            with contextlib.suppress(RobotError):
                while trial and not trial.reason:
                    trial.add(connection.next_report())
        if trial:
            trial.reason = trial.reason or reason
            self.ending = trial.detail or detail
            self._record(trial)

    @override
    def render(self) -> Array | None:
        if self.render_mode is None or self._camera is None:
            return None
        if not self.observation_config.cameras:  # otherwise it shows what the policy saw
            self._camera.stream.poll()
        return self._camera.image(RENDER_SHAPE)

    def close(self) -> None:
        """Disconnect. An armed robot keeps its posture, arms and grip until it is released."""
        try:
            self.interrupt()
        finally:
            connection = self._connection
            camera = self._camera
            self._connection = None
            self._camera = None
            if camera:
                camera.stream.close()
            if connection:
                self._detach(connection)

    def _connect(self) -> Connection:
        if self._connection is not None and self._connection.channel.is_open:
            return self._connection
        # Its first call may compile, and that must not make a trial's first action late.
        self.layout.checked(self.layout.ready(), self.agent)
        if self._camera is None and (self.observation_config.cameras or self.render_mode):
            self._camera = HeadCamera(self._camera_address, self._fovy_deg)
        if self._camera:
            self._camera.wait_for_image()
        self._terminal = terminal_name() if self._uses_keyboard else ""
        attach = Attach(
            kind="attach",
            protocol=PROTOCOL,
            settings=self.settings.as_dict(),
            step_s=1 / self.control_hz,
            limits=self._limits.as_dict(),
            camera=self._camera.stream.endpoint if self._camera else "",
            terminal=self._terminal,
        )
        self._connection = Connection.attached(self.settings, attach)
        return self._connection

    def _detach(self, connection: Connection) -> None:
        with contextlib.closing(connection.channel), contextlib.suppress(RobotError):
            if connection.ask(Detach(kind="detach")).phase != Phase.HOLDING:
                return
            goes_limp = self.settings.walking != BUILTIN
            warning = "HANG IT UP, since it will go limp. Then " if goes_limp else ""
            rising = "" if self.layout.lean is None else f"{HOW_TO_RISE} "
            notify(
                f"The robot stands and holds its pose. {rising}To give it up: {warning}hold Select "
                "on the remote for 2 s, or run "
                f"`mate deploy release --interface {self.settings.interface}`."
            )

    @contextlib.contextmanager
    def _stopping_on_error(self, reason: str = INTERRUPTED) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.interrupt(reason, str(error) or "The program was interrupted.")
            raise

    def _wait_for_trial(self, connection: Connection) -> Report:
        """Show the operator each prompt on the way, and return the trial's first report."""
        last_phase = ""
        while True:
            report = connection.next_report()
            if report["trial"] != self._trial_number:
                continue
            phase = report["phase"]
            if phase in IN_TRIAL:
                return report
            if report["reason"]:
                detail = report["detail"]
                if phase == Phase.DAMPED:
                    detail += " It is limp: close the environment, and bring it up again."
                raise RobotError(detail)
            if phase != last_phase and phase in CONFIRMING:
                can_bend = self.layout.lean is not None
                notify(prompt(phase, has_keyboard=bool(self._terminal), can_bend=can_bend))
            last_phase = phase

    def _execute(self, action: Array, trial: Trial, connection: Connection) -> None:
        """Send an action, and read reports until its step is over or the trial has ended."""
        trial.steps += 1
        act = Act(kind="act", action=action.tobytes(), step=trial.steps, time=time.monotonic())
        connection.channel.send(act)
        last_tick = trial.ticks + self._ticks_per_step
        while not trial.reason:
            has_arrived = trial.reports[-1]["step"] >= trial.steps
            if trial.ticks >= last_tick and has_arrived and not connection.has_more():
                break
            trial.add(connection.next_report())

    def _observe(self, trial: Trial) -> Observation:
        observation: Observation = {**trial.latest_vectors()}
        if self.observation_config.observe_instruction:
            observation[INSTRUCTION_KEY] = trial.instruction
        if self._camera and self.observation_config.cameras:
            is_new = self._camera.stream.poll()
            image = self._camera.image(self.observation_config.image_shape)
            observation["pixels"] = {"head": image}
            if self._sinks and (is_new or not trial.frames):
                trial.frames.append((trial.ticks, self._camera.stream.jpeg))
                trial.crop = self._camera.box
        return observation

    def _record(self, trial: Trial) -> None:
        if not trial.ticks:
            return
        robot = {
            "walking": self.settings.walking,
            "index_first": list(self.settings.index_first),
            "motor_latency_ms": self.settings.motor_latency_ms,
            **asdict(self._limits),
        }
        setup = TrialSetup(
            entry=self.entry,
            agent=self.agent,
            task_options=self._task_options,
            layout=self.layout,
            control_hz=self.control_hz,
            walker_sha256=self.walker_sha256,
            robot=robot,
        )
        for driver, sink in self._sinks:
            sink(trial.episode(setup, driver))
