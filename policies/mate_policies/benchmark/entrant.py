"""The policy that is scored, and how it takes part in each case."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mate_envs.base.files import user_path
from mate_envs.envs.view import ALL
from mate_envs.tasks.registry import find_task
from mate_policies.benchmark.suites import TRAINED_APART, Case
from mate_policies.contract_checks import Mismatch
from mate_policies.drivers.checkpoint import members_of
from mate_policies.drivers.names import SUFFIX
from mate_policies.evaluation.team import Setup

_SAYS_NOTHING = re.compile(r"[.*~]*|\d+|last|checkpoints|pretrained_model|robot_\d+")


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
        without_suffixes = SUFFIX.split(self.policy)[0]
        parts = re.sub(r"\{\w+\}", "*", without_suffixes).split("/")
        telling = [part for part in parts if not _SAYS_NOTHING.fullmatch(part)]
        return telling[-1] if telling else "policy"

    def setup(self, case: Case) -> Setup:
        """Returns the team and the options with which it runs that `case`."""
        agent = self.agent
        if case.partner is not None and agent == ALL:
            agent = None
        partner = self._trained_apart(case) if case.partner == TRAINED_APART else case.partner
        return Setup(
            case.task_id,
            _filled_in(self.policy, case),
            agent,
            partner,
            {**self.observations, **case.options},
            self.allow,
            self.n_action_steps,
        )

    def _trained_apart(self, case: Case) -> str:
        if self.partner is None:
            raise Mismatch("It needs a team that was trained apart, as --partner.")
        partner = _filled_in(self.partner, case)
        if _folder(partner) == _folder(_filled_in(self.policy, case)):
            raise Mismatch("The --partner is the policy's own team, which was not trained apart.")
        return partner


def _folder(name: str) -> Path:
    """The folder that a name stands for, or that of its team."""
    path = user_path(SUFFIX.split(name)[0]).resolve()
    return path.parent if path.name in members_of(path.parent) else path


def _filled_in(name: str, case: Case) -> str:
    entry = find_task(case.task_id)
    task = entry.task({key: value for key, value in case.changes.items() if key in entry.defaults})
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", entry.name).lower()
    for placeholder, value in (("task", words), ("Task", entry.name), ("robots", len(task.agents))):
        name = name.replace(f"{{{placeholder}}}", str(value))
    return name
