"""One recorded episode of the benchmark."""

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, cast

from mate_data.episode.codec import encode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance_types import Provenance
from mate_data.recording.recorder import Recorder
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.envs.parallel import TeamEnv
from mate_policies.benchmark.contacts import Contacts, ForceLog
from mate_policies.evaluation.result import AttemptRecord, Conditions
from mate_policies.evaluation.runner import Runner


class Outcome(AttemptRecord):
    """How a trial ended. It also has the keys of `AttemptRecord`, and the fields of `Contacts`."""

    collisions: int
    contact_s: float
    peak_force_n: float


class Note(TypedDict):
    """What a trial's episode says of itself."""

    conditions: Conditions
    outcome: Outcome


def note_of(provenance: Provenance) -> Note:
    """Returns the note in the `provenance` of a trial's episode."""
    return cast(Note, provenance["benchmark"])


class Recorded(NamedTuple):
    """What a trial gave: the episode's file, and a hash of all its actions."""

    content: bytes
    actions_sha256: str


@dataclass(frozen=True)
class Trial:
    """An episode to run.

    Attributes:
        seed: The number of the evaluation seed.
        phase: 0 for the whole task. Otherwise the experts play until this many milestones are
            reached, and the policy must reach the next one.
    """

    seed: int
    phase: int = 0

    @property
    def name(self) -> str:
        """The id of its episode."""
        return f"phase-{self.phase}-seed-{self.seed}" if self.phase else f"seed-{self.seed}"

    def ends_early_at(self, milestone: int) -> bool:
        """Whether it is a phase alone, which is done once that `milestone` is reached."""
        return self.phase > 0 and milestone > self.phase

    def outcome(self, episode: JointEpisode, contacts: Contacts) -> Outcome:
        """Returns how this trial's `episode`, with these `contacts` between robots, has ended."""
        milestone = int(episode.milestones[-1])
        success = episode.success or self.ends_early_at(milestone)
        return Outcome(
            seed=self.seed,
            success=success,
            milestone=milestone,
            failure="" if success else episode.failure,
            seconds=round(len(episode) * TICK_S, 2),
            collisions=contacts.collisions,
            contact_s=contacts.contact_s,
            peak_force_n=contacts.peak_force_n,
        )

    def run(self, runner: Runner) -> Recorded:
        """Returns what the trial gives with the team of the `runner`."""
        env = runner.env
        episodes: list[JointEpisode] = []
        with closing(Recorder(env, runner.descriptions, lambda: self.name, episodes.append)):
            self._begin(env)
            runner.drivers.reset()
            log = ForceLog(env.simulation)
            while env.agents and not self.ends_early_at(env.simulation.milestone):
                env.advance({}, runner.drivers)
            env.simulation.set_probe(None)
        (episode,) = episodes
        outcome = self.outcome(episode, Contacts.of(log.forces_n))
        episode.provenance["benchmark"] = Note(conditions=runner.conditions(), outcome=outcome)
        return Recorded(encode(episode), episode.provenance["actions_sha256"])

    def _begin(self, env: TeamEnv) -> None:
        try:
            env.begin(EVALUATION_SEEDS[self.seed], {"milestone": self.phase})
        except MateError as error:
            if not self.phase:
                raise
            raise MateError(f"{error} To do without phases, give --phase-episodes 0.") from error
