"""The instructions of an exported episode. An unseen wording is exported only on request."""

from collections.abc import Mapping

from mate_data.episode.codec import Summary
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import wording_of
from mate_data.episode.provenance_types import Provenance
from mate_data.playback.looks import LookKey
from mate_data.playback.rebuild import task_of
from mate_envs.base.errors import InputError
from mate_envs.sim.role import Role
from mate_envs.sim.task import Task
from mate_envs.sim.wording import DEFAULT, UNSEEN, WORDINGS, Wording

#: Each episode keeps the sentences that it was recorded with, unless those are unseen.
RECORDED = "recorded"
EXPORT_WORDINGS = (RECORDED, *WORDINGS)


def new_wording(provenance: Provenance, option: str) -> str | None:
    """Returns what an export's `option` makes of that `provenance`, or None if nothing changes."""
    if option != RECORDED:
        return option
    return DEFAULT if wording_of(provenance) == UNSEEN else None


def instructions_of(episode: JointEpisode | Summary, option: str, key: LookKey) -> dict[str, str]:
    """Word the instructions of an exported episode.

    Args:
        episode: The stored episode.
        option: One of `EXPORT_WORDINGS`.
        key: The seed to sample from, and the number of the copy.

    Returns:
        The instruction of each recorded robot. A sentence that a user has written for a real robot
        stays as it is.

    Raises:
        InputError: The installed task no longer has the sentence of a simulated episode.
    """
    drivers = episode.provenance.get("drivers", {})
    instructions = {agent: str(driver.get("instruction", "")) for agent, driver in drivers.items()}
    chosen = new_wording(episode.provenance, option)
    if chosen is None:
        return instructions
    task = task_of(episode)
    wording = Wording(chosen, key.seed, key.copy)
    for agent, recorded in instructions.items():
        if role := _role_as_recorded(episode, task, agent, recorded):
            instructions[agent] = wording.sentence(role, task.agents.index(agent))
    return instructions


def _role_as_recorded(
    episode: JointEpisode | Summary, task: Task, agent: str, recorded: str
) -> Role | None:
    """The robot's role with the episode's words in its fields, unless the user wrote `recorded`."""
    role = task.role(agent)
    if episode.provenance.get("world") != "sim":
        words = role.words_in(recorded)
        return None if words is None else role.naming(words)
    role = role.naming(task.field_words(episode.provenance.get("variation")))
    if recorded not in role.all_wordings:
        raise InputError(
            f"Episode {episode.id} cannot get another wording. It was recorded with {recorded!r}, "
            f"which the installed task does not have among the sentences of the role {role.name}."
        )
    return role


def with_instructions(provenance: Provenance, instructions: Mapping[str, str]) -> Provenance:
    """Returns a copy of `provenance` whose drivers have these `instructions`, by robot."""
    changed = provenance.copy()
    changed["drivers"] = {
        agent: {**driver, "instruction": instructions[agent]}
        for agent, driver in provenance.get("drivers", {}).items()
    }
    return changed
