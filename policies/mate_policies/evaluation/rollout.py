"""One episode of an evaluation."""

import hashlib
from contextlib import ExitStack, closing
from dataclasses import dataclass

from mate_data.episode.codec import encode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.recording.recorder import Recorder
from mate_envs.base.clock import TICK_S
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.envs.parallel import rollout
from mate_policies.evaluation.result import Attempt
from mate_policies.evaluation.runner import Runner


@dataclass(frozen=True)
class Rollout:
    """What one episode gave.

    Attributes:
        attempt: How it ended.
        actions_sha256: A hash of all its actions. It shows whether a policy repeats itself.
        episode: The encoded episode, if it was recorded and failed.
    """

    attempt: Attempt
    actions_sha256: str
    episode: bytes | None


@dataclass(frozen=True)
class EpisodeJob:
    """One episode to run.

    Attributes:
        seed: The number of the evaluation seed.
        record: Whether to keep the episode if it fails.
    """

    seed: int
    record: bool = False

    def run(self, runner: Runner) -> Rollout:
        """Returns what the episode gives with the team of the `runner`."""
        env = runner.env
        episodes: list[JointEpisode] = []
        digest = hashlib.sha256()
        with ExitStack() as exits:
            if self.record:
                name = f"seed-{self.seed}"
                recorder = Recorder(env, runner.descriptions, lambda: name, episodes.append)
                exits.enter_context(closing(recorder))
            for _ in rollout(env, runner.drivers, EVALUATION_SEEDS[self.seed]):
                for action in runner.drivers.actions.values():
                    digest.update(action.tobytes())
        info = env.info()
        attempt = Attempt(
            seed=self.seed,
            success=info["is_success"],
            milestone=info["milestone"],
            failure=info["failure"],
            seconds=round(env.simulation.tick * TICK_S, 2),
        )
        episode = encode(episodes[0]) if self.record and not attempt.success else None
        return Rollout(attempt, digest.hexdigest(), episode)
