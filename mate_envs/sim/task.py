"""How a task is declared: roles, props, start ranges, milestones, failures and a time limit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import mujoco

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.pose import Pose
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, action_layout
from mate_envs.scene.doors import Doorway, Fridge, Partition
from mate_envs.scene.drawers import Cabinet
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.scene.objects.items import RandomItem, check_choices, item_in
from mate_envs.scene.obstacles import obstacles_in
from mate_envs.scene.props import Prop, Table
from mate_envs.scene.randomization import Randomization
from mate_envs.sim.role import Role, filled
from mate_envs.sim.route import Route
from mate_envs.sim.rule import Rule
from mate_envs.sim.rule_sets import check_sets
from mate_envs.sim.start import Start, check_order
from mate_envs.sim.wording import DEFAULT_WORDING, Wording

_FixedProp = Table | Shelf | Button | Fridge | Doorway | Partition | Cabinet


def default_agent(agents: Sequence[str]) -> str:
    """Returns which of `agents` is meant unless one is named: the second, or the only one."""
    return agents[1] if len(agents) > 1 else agents[0]


def _check_types(field: str, items: Iterable[object], expected: type) -> None:
    if isinstance(items, expected):
        raise InputError(f"A task's {field} must be a list, also for one {expected.__name__}.")
    for item in items:
        if not isinstance(item, expected):
            advice = " Unpack a list of them with *." if isinstance(item, list) else ""
            raise InputError(
                f"A task's {field} must hold {expected.__name__}s, "
                f"not a {type(item).__name__}.{advice}"
            )


def _check_prop(prop: Prop) -> None:
    if isinstance(prop, list):
        raise InputError("A task's props must hold props, not a list. Unpack it with *.")
    if isinstance(prop, type) or not hasattr(prop, "name") or not hasattr(prop, "build"):
        raise InputError(
            f"A task's props need a name and `build`, as Room() has, but not their classes: {prop}."
        )
    if isinstance(prop, _FixedProp) and not isinstance(prop.pose, Pose):
        raise InputError(
            f"The pose of {prop.name} must be a Pose(x, y, yaw in radians), not {prop.pose!r}."
        )


@dataclass(frozen=True)
class Task:
    """Everything that defines a task. Return one from the function that `register_task` gets.

    Rules and skills refer to things by the names of their *frames*. A frame is a prop (`"can"`),
    one of a prop's sites (`"can/grip"`), a robot's pelvis (`"robot_0"`), or its `torso`,
    `left_hand` or `right_hand` (`"robot_0/left_hand"`). Each prop's class lists its frames.

    Attributes:
        roles: One role per robot. The robots are named `robot_0`, `robot_1`, ... in this order.
        props: A `Room`, and the things in it. Each needs a unique name of letters, digits and `_`.
        starts: A `Start` by name for each robot, and for each prop that has no `pose` of its own,
            such as a `Bottle`, `Can`, `Cart`, `Bed` or `Spot`. They are sampled in this order.
        milestones: The steps of the task, in order. Only the next one is checked, and the last
            one is success. The sparse reward is 1 for each. `any_order` makes steps whose order is
            free.
        failures: Rules that end the episode as a failure. All are checked all the time; use
            `world.after` to limit one to a part of the task. A fall is a failure in every task.
        time_limit_s: The simulated seconds after which an episode is truncated.
        action_mode: The default of the environment's option `action_mode`. A task that reaches the
            floor or needs single fingers gives `"whole_body"`.
        routes: Where the robots and loads go, which the option `obstacles` must leave them room
            for. Without routes, each robot keeps a way to all furniture, handles, and things and
            marks on the floor, and each loose prop with a handle to each such mark and doorway.

    Example:
        ```python
        def lift_the_can():
            table = Pose(1, 0, 0)
            return Task(
                roles=[Role("lifter", "Lift the can.")],
                props=[Room(), Table("table", table, height_m=0.78), Can()],
                starts={
                    "robot_0": standing_near(table.moved(-1.2)),
                    "can": on_table(table, 0.78),
                },
                milestones=[lifted("lifted", "can/grip", by="robot_0", off="table")],
                failures=mishandled("can"),
                time_limit_s=30,
            )
        ```
    """

    roles: Sequence[Role]
    props: Sequence[Prop]
    starts: Mapping[str, Start]
    milestones: Sequence[Rule]
    failures: Sequence[Rule]
    time_limit_s: float
    action_mode: str = STANDARD.mode
    routes: Sequence[Route] = ()

    def __post_init__(self) -> None:
        if not self.roles or not self.milestones or self.time_limit_s <= 0:
            raise InputError("A task needs a role, a milestone and a time limit above zero.")
        _check_types("roles", self.roles, Role)
        _check_types("starts", self.starts.values(), Start)
        _check_types("milestones", self.milestones, Rule)
        _check_types("failures", self.failures, Rule)
        _check_types("routes", self.routes, Route)
        for prop in self.props:
            _check_prop(prop)
        self._check_names()
        self._check_fields()
        check_sets(self.milestones)
        check_order(self.starts)
        check_choices([prop for prop in self.props if isinstance(prop, RandomItem)])
        action_layout(self.action_mode)  # refuses an unknown mode

    def _check_names(self) -> None:
        names = [*self.agents, *(prop.name for prop in self.props)]
        for name in names:
            if not name.isidentifier() or names.count(name) > 1:
                raise InputError(
                    "A prop needs a name of its own, of letters, digits and _: "
                    f"{name!r} is not one."
                )
        for name in self.starts:
            if name not in names:
                raise unknown("robot or prop in starts", name, names)
        for agent in self.agents:
            if agent not in self.starts:
                raise InputError(f"The task's starts do not say where {agent} stands.")
        for role in self.roles:
            for camera in role.cameras:
                if camera not in g1.CAMERAS:
                    raise unknown("camera", camera, g1.CAMERAS)

    def _check_fields(self) -> None:
        """Refuse what was meant as a field, but which no episode fills. Other braces are text."""
        fillable = self.field_words(None)
        names = [prop.name for prop in self.props]
        for role in self.roles:
            for field in role.fields:
                if field not in fillable and (fillable or field in names):
                    raise InputError(
                        f"The instruction of the role {role.name} has {{{field}}}, but only the "
                        "name of a RandomItem can stand in braces. The task has these: "
                        f"{', '.join(fillable) or '(none)'}. For another prop, use noun_of."
                    )

    @property
    def agents(self) -> tuple[str, ...]:
        """The robots' names: `robot_0`, `robot_1` and so on."""
        return tuple(f"robot_{i}" for i in range(len(self.roles)))

    @property
    def default_agent(self) -> str:
        """The robot that is meant unless one is named: `robot_1`, or the only one."""
        return default_agent(self.agents)

    @property
    def cameras(self) -> dict[str, tuple[str, ...]]:
        """Each robot's default cameras."""
        return {agent: role.cameras for agent, role in zip(self.agents, self.roles, strict=True)}

    def role(self, agent: str) -> Role:
        """Returns the role of the robot named `agent`."""
        if agent not in self.agents:
            raise unknown("robot", agent, self.agents)
        return self.roles[self.agents.index(agent)]

    @property
    def all_wordings(self) -> list[str]:
        """The usual and the unseen sentences of all roles, with their fields unfilled."""
        return [sentence for role in self.roles for sentence in role.all_wordings]

    def instruction(
        self,
        agent: str,
        randomization: Randomization | None = None,
        wording: Wording = DEFAULT_WORDING,
    ) -> str:
        """Word a robot's instruction for one episode. Whatever shows or stores one calls this.

        Args:
            agent: The robot.
            randomization: What the episode has sampled. Without it, as on a real robot, a random
                object is called "object".
            wording: Chooses among the role's sentences. By default, it gives `Role.instruction`.

        Returns:
            The instruction of the robot's role, with its fields filled.
        """
        sentence = wording.sentence(self.role(agent), self.agents.index(agent))
        return filled(sentence, self.field_words(randomization))

    def field_words(self, randomization: Randomization | None) -> dict[str, str]:
        """Returns the words for each field of an instruction, given the `randomization`."""
        objects = (randomization or {}).get("objects", {})
        nouns = {}
        for prop in self.props:
            if isinstance(prop, RandomItem):
                sampled = objects.get(prop.name)
                nouns[prop.name] = (
                    prop.description(sampled["kind"], sampled["colour"]) if sampled else "object"
                )
        return nouns

    def as_built(self, spec: mujoco.MjSpec) -> "Task":
        """Returns the task with the objects and obstacles of the scene `spec`."""
        items = {}
        nouns = {}
        for prop in self.props:
            if isinstance(prop, RandomItem) and (item := item_in(spec, prop.name)):
                _, _, colour = item.parameters()
                items[prop.name] = item
                nouns[prop.name] = prop.description(item.kind, colour)
        roles = [role.naming(nouns) for role in self.roles]
        props = {prop.name: items.get(prop.name, prop) for prop in self.props}
        props |= {obstacle.name: obstacle for obstacle in obstacles_in(spec)}
        return replace(self, roles=roles, props=list(props.values()))
