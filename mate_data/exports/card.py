"""What an export says of itself: a record of each episode, and a README.md in the Hugging Face Hub's form."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from mate_data.census import census_rows, is_by_people, walker_name
from mate_data.codec import Summary
from mate_data.exports.view import View
from mate_data.lineage import root_of

NAME = "README.md"
_HEAD = """---
task_categories:
- robotics
tags:
- {library}
- mate
- unitree-g1
- multi-agent
---

# MATE joint episodes, for {library}

Unitree G1 humanoids at shared tasks: {count} episodes in {families} families, as seen by `{view.agent}` with
`{view.obs_mode}` observations at {fps} Hz. Worlds: {worlds}. Walkers: {walkers}.{images}

{people} A derived episode is a simulated, checked variant of a source, and a family is a source with its
variants. `root_origin` says how a family's source was made.
"""


def literal(text: str) -> str:
    """Neither Markdown nor HTML gives a character reference any meaning."""
    return re.sub(r"[^\w /().,-]|_(?![^\W_])|(?<![^\W_])_|(?<=www)\.", lambda match: f"&#{ord(match[0])};", text)


def _split_note(episodes: Sequence[Summary], held_out: Collection[str]) -> str:
    held = sum(root_of(summary) in held_out for summary in episodes)
    if not held:
        return "No family is held out here. Split between families only, or a variant will validate its own source."
    return f"The last {held} episodes are whole families, held out for validation."


def _image_note(episodes: Sequence[Summary], view: View) -> str:
    records = [view.image_record(summary.provenance) for summary in episodes]
    note = ""
    for key, label in (("rendering", "Images"), ("partner_look", "Partner look")):
        if values := sorted({record[key] for record in records} - {""}):
            note += f" {label}: {', '.join(map(literal, values))}."
    return note


def card(library: str, episodes: Sequence[Summary], held_out: Collection[str], view: View, fps: int) -> str:
    by_people = sum(map(is_by_people, episodes))
    head = _HEAD.format(
        library=library,
        count=len(episodes),
        families=len({root_of(summary) for summary in episodes}),
        view=view,
        fps=fps,
        worlds=", ".join(sorted({literal(str(summary.provenance.get("world"))) for summary in episodes})),
        walkers=", ".join(sorted({literal(walker_name(summary)) for summary in episodes})),
        images=_image_note(episodes, view),
        people=f"A person held the controls in {by_people or 'none'} of these episodes.",
    )
    heading, *rows = [f"| {' | '.join(map(literal, row))} |" for row in census_rows(episodes)]
    table = "\n".join([heading, "|---|---|--:|--:|--:|--:|", *rows])
    return f"{head}\n{table}\n\nEpisodes are ordered by family. {_split_note(episodes, held_out)}\n"


def episode_record(episode: Summary, view: View) -> dict[str, Any]:
    """What an export says of each episode, as JSON values."""
    outcome = {"success": episode.success, "failure": episode.failure}
    images = view.image_record(episode.provenance)
    return {"mate_id": episode.id, "task": episode.task, **outcome, **images, "provenance": episode.provenance}
