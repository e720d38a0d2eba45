"""How a task is declared: roles, props, start ranges, ordered milestones, failures and a time limit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.pose import Pose
from mate_envs.robot import g1
from mate_envs.scene.doors import Doorway, Fridge
from mate_envs.scene.props import Prop, Table
from mate_envs.sim.world import World

Range = tuple[float, float]
_ROOM = Pose(0, 0, 0)


def around(centre: float, reach: float) -> Range:
    """The range from ``centre - reach`` to ``centre + reach``."""
    return centre - reach, centre + reach


@dataclass(frozen=True)
class Role:
    """What one robot does, and the cameras that it can be done from."""

    name: str
    instruction: str
    cameras: tuple[str, ...] = ("head",)

    def __post_init__(self) -> None:
        if isinstance(self.cameras, str):
            raise InputError(f"A role's cameras must be a tuple, such as ({self.cameras!r},).")


@dataclass(frozen=True)
class Start:
    """Where a robot or prop starts. Each range is drawn from uniformly, in the frame of ``origin``."""

    x: Range
    y: Range
    yaw_deg: Range = (0.0, 0.0)
    z: float = 0.0
    origin: Pose = _ROOM

    def __post_init__(self) -> None:
        for name in ("x", "y", "yaw_deg"):
            if np.shape(limits := getattr(self, name)) != (2,) or not limits[0] <= limits[1]:
                raise InputError(f"A start's {name} must be a range (low, high), not {limits!r}.")

    def sample(self, rng: np.random.Generator) -> Pose:
        x, y, yaw_deg = (rng.uniform(*limits) for limits in (self.x, self.y, self.yaw_deg))
        return self.origin.moved(x, y, np.radians(yaw_deg))


@dataclass(frozen=True)
class Rule:
    """A milestone or a failure. It fires once ``condition`` has been true for ``hold_s`` without a break.

    A milestone's ``distance`` says how far off it is, in about metres. The dense reward pays for reducing it.
    """

    name: str
    condition: Callable[[World], Array]
    hold_s: float = 0.0
    distance: Callable[[World], Array] | None = None

    def __post_init__(self) -> None:
        if not callable(self.condition) or not (self.distance is None or callable(self.distance)):
            raise InputError(
                f"The condition and the distance of the rule {self.name!r} must be functions of a World."
            )


def default_agent(agents: Sequence[str]) -> str:
    """The robot that is meant unless one is named: ``robot_1``, or the only one."""
    return agents[:2][-1]


@dataclass(frozen=True)
class Task:
    """Role ``i`` belongs to ``robot_i``. The last milestone is success. A fall is a failure in every task."""

    roles: Sequence[Role]
    props: Sequence[Prop]
    starts: Mapping[str, Start]
    milestones: Sequence[Rule]
    failures: Sequence[Rule]
    time_limit_s: float

    def __post_init__(self) -> None:
        if not self.roles or not self.milestones or self.time_limit_s <= 0:
            raise InputError("A task needs a role, a milestone and a time limit above zero.")
        self._check_kinds()
        things = [*self.agents, *(prop.name for prop in self.props)]
        for name in things:
            if not name.isidentifier() or things.count(name) > 1:
                raise InputError(
                    f"A prop needs a name of its own, of letters, digits and _: {name!r} is not one."
                )
        for name in self.starts.keys() - things:
            raise unknown("robot or prop in starts", name, things)
        for agent in self.agents - self.starts.keys():
            raise InputError(f"The task's starts do not say where {agent} stands.")
        for camera in {
            camera for role in self.roles for camera in role.cameras
        } - g1.CAMERAS.keys():
            raise unknown("camera", camera, g1.CAMERAS)

    def _check_kinds(self) -> None:
        for name, parts, kind in (
            ("roles", self.roles, Role),
            ("starts", self.starts.values(), Start),
            ("milestones", self.milestones, Rule),
            ("failures", self.failures, Rule),
        ):
            for part in (part for part in parts if not isinstance(part, kind)):
                advice = " Unpack a list of them with *." if isinstance(part, list) else ""
                raise InputError(
                    f"A task's {name} must hold {kind.__name__}s, not a {type(part).__name__}.{advice}"
                )
        for prop in self.props:
            if isinstance(prop, type) or not (hasattr(prop, "name") and hasattr(prop, "build")):
                raise InputError(
                    f"A task's props need a name and `build`, as Room() has, but not their classes: {prop}."
                )
            if isinstance(prop, Table | Fridge | Doorway) and not isinstance(prop.pose, Pose):
                raise InputError(
                    f"The pose of {prop.name} must be a Pose(x, y, yaw in radians), not {prop.pose!r}."
                )

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(f"robot_{i}" for i in range(len(self.roles)))

    @property
    def default_agent(self) -> str:
        return default_agent(self.agents)

    @property
    def cameras(self) -> dict[str, tuple[str, ...]]:
        """Each robot's default cameras."""
        return {agent: role.cameras for agent, role in zip(self.agents, self.roles, strict=True)}

    def role(self, agent: str) -> Role:
        if agent not in self.agents:
            raise unknown("robot", agent, self.agents)
        return self.roles[self.agents.index(agent)]
