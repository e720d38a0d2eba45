"""The policy that is scored, and how it takes part in each case."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.tasks.registry import find_task
from mate_policies.benchmark.suites import TRAINED_APART, Case
from mate_policies.evaluation.team import Policy, Setup


@dataclass(frozen=True)
class Entrant:
    """A policy, or one for each task.

    Attributes:
        policy: A policy's name. In it, `{task}` stands for a name such as `bottle-relay`, `{Task}`
            for `BottleRelay`, and `{robots}` for the size of the team.
        agent: Its robot, or `"all"`. None means those that it was trained for, or the default.
        partner: The name of a team that was trained apart from it, in the same form.
        observations: The options that say what it observes, and how often.
        allow: The differences from its training that the user accepts.
        n_action_steps: How many actions of each chunk are executed.
    """

    policy: str
    agent: str | None = None
    partner: str | None = None
    observations: Mapping[str, object] = field(default_factory=dict)
    allow: Collection[str] = ()
    n_action_steps: int | None = None

    @property
    def default_name(self) -> str:
        """The last part of the policy's name, which says nothing of this machine's folders."""
        if "://" in self.policy:
            return self.policy.partition("://")[0] + " server"
        without_suffixes = re.split(r":\w+=", self.policy)[0]
        parts = re.sub(r"-?\{\w+\}-?", "", without_suffixes).split("/")
        return next((part for part in reversed(parts) if part.strip(".")), "policy")

    def setup(self, case: Case) -> Setup:
        """Returns the team and the options with which it runs that `case`."""
        agent = self.agent
        partner: Policy | Mapping[str, Policy] = "expert"
        if case.partner is not None:
            agent = None if agent == ALL else agent
            partner = self._partner(case)
        return Setup(
            case.task,
            _filled_in(self.policy, case),
            agent,
            partner,
            {**self.observations, **case.options},
            self.allow,
            self.n_action_steps,
        )

    def _partner(self, case: Case) -> str | Mapping[str, str]:
        if case.partner != TRAINED_APART:
            # By the name "expert", a team would drive every robot. A mapping leaves it one.
            return {} if case.partner == "expert" else str(case.partner)
        if self.partner is None:
            raise InputError("Name a team that was trained apart with --partner.")
        return _filled_in(self.partner, case)


def _filled_in(name: str, case: Case) -> str:
    entry = find_task(case.task)
    task = entry.task({key: value for key, value in case.changes.items() if key in entry.defaults})
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", entry.name).lower()
    for placeholder, value in (("task", words), ("Task", entry.name), ("robots", len(task.agents))):
        name = name.replace(f"{{{placeholder}}}", str(value))
    return name
