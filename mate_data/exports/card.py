"""What an export says of itself: a record of each episode, and a card for the Hugging Face Hub."""

import re
from collections.abc import Collection, Iterable, Sequence

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import on_evaluation_seed, root_of
from mate_data.episode.provenance import mode_of
from mate_data.exports.copies import Copy, copies_of
from mate_data.exports.instructions import (
    RECORDED,
    instructions_of,
    new_wording,
    with_instructions,
)
from mate_data.exports.private_paths import public
from mate_data.exports.view import EACH, View
from mate_data.store.statistics import (
    drivers_of,
    has_unseen_object,
    is_by_people,
    is_derived,
    statistics_table,
    walker_name,
)
from mate_envs.rendering.looks.option import UNSEEN
from mate_envs.robot.actions import STANDARD

NAME = "README.md"
#: The name that ``Record`` gives to a driver that its caller did not describe.
_UNDESCRIBED = "caller"
_CARD = """---
task_categories:
- robotics
tags:
- {library}
- mate
- unitree-g1
- multi-agent
---

# MATE joint episodes, for {library}

Unitree G1 humanoids at shared tasks: {count} episodes in {families} families, \
as seen by {seen_by} with
`{view.obs_mode}` observations at {fps} Hz. Worlds: {worlds}. Walkers: {walkers}.{mode}{images}\
{wording}

{people}{robots}{copies}

A derived episode is a simulated, checked variant of a source, and a family is a source with its
variants. `root_origin` says how a family's source was made.

{table}

Episodes are ordered by family. {split}{evaluation}{unseen}
"""
#: All but letters, digits and harmless punctuation. An underscore at the edge of a word would
#: begin italics, and the dot after `www` a link.
_MARKUP = re.compile(r"[^\w /().,-]|_(?![^\W_])|(?<![^\W_])_|(?<=www)\.")


def literal(text: str) -> str:
    """Returns `text` with character references for all that Markdown or HTML gives a meaning."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def listing(names: Iterable[str]) -> str:
    """Returns Markdown that has each of the `names` once, sorted and with commas between."""
    return ", ".join(sorted({literal(name) for name in names}))


def table(rows: Sequence[Sequence[str]]) -> str:
    """Returns a heading and further `rows`, each of two names and some figures, as Markdown."""
    lines = []
    for grouping, group, *figures in rows:
        cells = " | ".join([literal(grouping), literal(group), *figures])
        lines.append(f"| {cells} |")
    heading, *body = lines
    alignment = "|---|---|" + "--:|" * (len(rows[0]) - 2)
    return "\n".join([heading, alignment, *body])


def _split_note(copies: Sequence[Copy], held_out: Collection[str]) -> str:
    count = sum(root_of(copy.summary) in held_out for copy in copies)
    if not count:
        return (
            "No family is held out here. "
            "To split them, keep episodes of the same task and seed on one side."
        )
    return f"The last {count} episodes are whole families, held out for validation."


def _evaluation_note(copies: Sequence[Copy]) -> str:
    count = sum(on_evaluation_seed(copy.summary) for copy in copies)
    if not count:
        return ""
    return f"\n\nEpisodes on the benchmark's evaluation seeds: {count}. They are test data."


def _unseen_note(copies: Sequence[Copy], view: View) -> str:
    every_room = view.look_config.base == UNSEEN
    count = sum(every_room or has_unseen_object(copy.summary) for copy in copies)
    if view.wording == UNSEEN:
        return "\n\nThe instructions have the `unseen` wordings, so all episodes are test data."
    if not count:
        return ""
    return f"\n\nEpisodes with an `unseen` room or object: {count}. They are test data."


def _wording_note(episodes: Sequence[Summary], view: View) -> str:
    if view.wording != RECORDED:
        return f" Wording: {view.wording}."
    count = sum(new_wording(summary.provenance, RECORDED) is not None for summary in episodes)
    if not count:
        return ""
    return f" Episodes that were recorded with an `unseen` wording have the default one: {count}."


def _mode_note(episodes: Sequence[Summary]) -> str:
    mode = mode_of(episodes[0].provenance)
    return "" if mode == STANDARD.mode else f" Action mode: {literal(mode)}."


def _image_note(episodes: Sequence[Summary], view: View) -> str:
    records = [view.image_record(summary.provenance) for summary in episodes]
    note = ""
    for key, label in (("rendering", "Images"), ("partner_look", "Partner look")):
        values = {record[key] for record in records if record[key]}
        if values:
            note += f" {label}: {listing(values)}."
    if not view.look_config.is_plain:
        record = view.look_config.record()
        name = record if isinstance(record, str) else "the author's own, as each episode records it"
        note += f" Look: {name}."
    return note


def _robots_note(view: View) -> str:
    if view.agent != EACH:
        return ""
    return (
        "\n\nEvery robot of a stored episode is an episode here, with its own observations, "
        "actions and instruction. The sentences on people and the table count stored episodes."
    )


def _copies_note(episodes: Sequence[Summary], view: View) -> str:
    if view.copies == 1:
        return ""
    others = "wordings" if view.look_config.has_one_room else "rooms"
    return (
        f"\n\nEach simulated episode is here {view.copies} times, with the same actions in other "
        f"{others}. These copies belong to its family. The sentences on people and the table "
        f"count the {len(episodes)} stored episodes, without copies."
    )


def _has_undescribed_driver(summary: Summary) -> bool:
    drivers = drivers_of(summary).values()
    return any(
        driver.get("kind") == "scripted" and driver.get("name") == _UNDESCRIBED
        for driver in drivers
    )


def _follows_a_person(summary: Summary) -> bool:
    return is_derived(summary) and summary.provenance.get("root_origin") in ("human", "mixed")


def _people_note(episodes: Sequence[Summary]) -> str:
    """Every way in which people took part, as far as the episodes know."""
    by_people = sum(map(is_by_people, episodes))
    undescribed = sum(_has_undescribed_driver(each) and not is_by_people(each) for each in episodes)
    variants = sum(map(_follows_a_person, episodes))
    beside_people = sum(each.provenance.get("partner") == "person" for each in episodes)
    sentences = []
    if by_people or not undescribed:
        sentences.append(f"A person held the controls in {by_people or 'none'} of these episodes.")
    if undescribed:
        sentences.append(
            f"In {undescribed} of the episodes, "
            "the recording program did not say who drove a robot."
        )
    if variants:
        sentences.append(
            f"In {variants} of the episodes, a script follows a demonstration by a person."
        )
    if beside_people:
        sentences.append(
            f"In {beside_people} of the episodes, a person was a real robot's partner."
        )
    return " ".join(sentences)


def card(
    library: str, episodes: Sequence[Summary], held_out: Collection[str], view: View, fps: int
) -> str:
    """Writes the dataset card.

    Args:
        library: The library that reads the dataset.
        episodes: The stored episodes that it is made from.
        held_out: The root id of each family that is held out for validation.
        view: Whose observations it has, and which.
        fps: Its frames per second.

    Returns:
        The text of its `README.md`.
    """
    copies = copies_of(episodes, view)
    return _CARD.format(
        library=library,
        count=len(copies),
        families=len({root_of(summary) for summary in episodes}),
        seen_by="each robot" if view.agent == EACH else f"`{view.agent}`",
        view=view,
        fps=fps,
        worlds=listing(str(summary.provenance.get("world")) for summary in episodes),
        walkers=listing(map(walker_name, episodes)),
        mode=_mode_note(episodes),
        images=_image_note(episodes, view),
        wording=_wording_note(episodes, view),
        people=_people_note(episodes),
        robots=_robots_note(view),
        copies=_copies_note(episodes, view),
        table=table(statistics_table(episodes)),
        split=_split_note(copies, held_out),
        evaluation=_evaluation_note(copies),
        unseen=_unseen_note(copies, view),
    )


def episode_record(copy: Copy, view: View) -> dict[str, object]:
    """Returns what an export with this `view` says of one `copy`, without private paths."""
    episode = copy.summary
    record: dict[str, object] = {
        "mate_id": episode.id,
        "task": episode.task,
        "success": episode.success,
        "failure": episode.failure,
        **view.image_record(episode.provenance),
        **view.room_record(episode.provenance, copy.look_key),
        "provenance": public(episode.provenance),
    }
    if view.agent == EACH:
        record["agent"] = copy.agent
    if wording := new_wording(episode.provenance, view.wording):
        instructions = instructions_of(episode, view.wording, copy.look_key)
        record["wording"] = wording
        record["provenance"] = public(with_instructions(episode.provenance, instructions))
    return record
