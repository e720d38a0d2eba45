"""The status message: a session's state as fields, and as the lines that every client shows."""

import math
from collections.abc import Mapping

from mate_envs.base.clock import TICK_S
from mate_teleop.protocol import Phase, Preview, SeatStatus, Status, TakeStatus
from mate_teleop.protocol.server_messages import Words
from mate_teleop.retarget.signs import SignUse
from mate_teleop.session.archive import Archive, PendingEpisode
from mate_teleop.session.buttons import Button, Press
from mate_teleop.session.controls import Session
from mate_teleop.session.playback import Playback
from mate_teleop.session.state_machine import COUNTDOWN_TICKS
from mate_web.words import in_words, outcome_text, task_title

_LOG_LINES = 3
# A headset's board has 19 lines. These keep a long task and a large team within them.
_MILESTONES_SHOWN = 6
_SEAT_LINES = 4
_STATUS_LEAD_TICKS = 2  # a press that answers a status may still name the frame before it
_TAKEOVER_HINTS = {
    "height": "The robot keeps its height until you crouch or stand as it does.",
    "waist": "The waist stays until you look the way it faces.",
    "lean": "The robot keeps its lean until you bow or straighten up as it does.",
    "left_grip": "The left hand stays closed until you grip again.",
    "right_grip": "The right hand stays closed until you grip again.",
}
_SIGN_HINTS = {
    None: "Bare hands: to walk, make a fist with the little finger out, and move it. "
    "For the buttons, then roll it over.",
    SignUse.STEERING: "Steering: move the hand to walk, and turn it to turn. "
    "Roll it over for the buttons.",
    SignUse.MENU: "Buttons: move the hand right for A, left for B, up for X, forward for Y, "
    "down to discard, or back to restore.",
    SignUse.CLUTCH: "Clutch: the robot's hands stay still. To steer, make the sign with one hand.",
}


def _lag_ms(lag_ticks: int) -> int:
    return round(1000 * TICK_S * lag_ticks)


def _operator_notes(session: Session, agent: str) -> list[str]:
    operator = session.seats.operators[agent]
    if not operator.linked:
        return ["LINK LOST"]
    notes = [f"lag {_lag_ms(operator.lag_ticks)} ms"]
    notes += [f"{part.upper()} NOT TRACKED" for part in operator.untracked]
    if operator.ready:
        notes.append("ready")
    if operator.learning:
        notes.append("in the guided practice")
    if operator.playback:
        notes.append("watching the take")
    if not session.seats.takes_part(agent):
        notes.append("drives from the next take on")
    return notes


def _seat_status(session: Session, agent: str) -> SeatStatus:
    role = session.env.task.role(agent).name
    operator = session.seats.operators.get(agent)
    if operator is None:
        kind = str(session.partners.drivers[agent].describe()["kind"])
        return SeatStatus(role=role, operator=None, partner=kind, notes=[in_words(kind)])
    return SeatStatus(
        role=role,
        operator=operator.name,
        driving=session.seats.takes_part(agent),
        ready=operator.ready,
        learning=operator.learning,
        calibrated=operator.calibrated,
        linked=operator.linked,
        untracked=operator.untracked,
        held=operator.retargeter.held,
        menu_button=operator.retargeter.reader.button,
        lag_ms=_lag_ms(operator.lag_ticks),
        notes=_operator_notes(session, agent),
    )


def _seat_line(name: str, seat: SeatStatus) -> str:
    operator = [seat["operator"]] if seat["operator"] else []
    return f"{name} ({in_words(seat['role'])}): {', '.join(operator + seat['notes'])}"


def _review_headline(pending: PendingEpisode, playback: Playback | None) -> str:
    episode = pending.episode
    if playback:
        position = f"at {playback.tick * TICK_S:.1f} of {episode.duration_s:.1f} s"
        return f"Watching take {pending.number}, {position}"
    outcome = outcome_text(episode.success, episode.failure)
    headline = f"{outcome}, after {episode.duration_s:.0f} s"
    if pending.restored:
        return f"Take {pending.number}, scene {episode.provenance['seed']}. {headline}"
    return headline


def _headline(session: Session, playback: Playback | None) -> str:
    pending = session.archive.pending
    if session.phase == Phase.PRACTICE:
        if not session.seats.operators:
            return "Waiting for an operator"
        return f"Practice, scene {session.seed}"
    if session.phase == Phase.COUNTDOWN:
        ticks_left = session.change.frame + COUNTDOWN_TICKS - session.now
        if ticks_left <= 0 and session.partners.unprepared:
            return f"Waiting for {' and '.join(session.partners.unprepared)}"
        return f"Recording in {max(1, math.ceil(ticks_left * TICK_S))}"
    if session.phase == Phase.RECORDING:
        ticks_left = session.env.max_cycles - session.env.simulation.tick
        return f"RECORDING, {math.ceil(ticks_left * TICK_S)} s left"
    if pending is None:
        return "Restoring"
    return _review_headline(pending, playback) if session.phase == Phase.REVIEW else "Saving"


def _milestones_line(names: list[str], reached: int) -> str:
    """Of many milestones, it has the last that was reached, and those that come next."""
    items = []
    for index, name in enumerate(names):
        box = "[x]" if index < reached else "[ ]"
        # A client may wrap the line between two milestones, but not inside one.
        items.append(f"{box} {name}".replace(" ", "\N{NO-BREAK SPACE}"))
    first = max(0, min(reached - 1, len(names) - _MILESTONES_SHOWN))
    shown = items[first : first + _MILESTONES_SHOWN]
    if first + _MILESTONES_SHOWN < len(names):
        shown.append("...")
    return "   ".join(shown)


def _counts_line(archive: Archive, seconds_per_success: float | None) -> str:
    counts = [f"Kept {archive.kept}", f"successes {archive.successes}"]
    if archive.discarded:
        counts.append(f"discarded {len(archive.discarded)}")
    if seconds_per_success:
        counts.append(f"{seconds_per_success:.0f} s per success")
    return ", ".join(counts)


def _button_labels(session: Session, seat: str) -> dict[str, str]:
    labels = {str(button): label for button, label in session.meanings(seat).items()}
    # Calibration is not offered in a recording, since the robot would stretch its arms too.
    if not session.seats.operators[seat].calibrated and session.phase != Phase.RECORDING:
        labels[Button.X] = "calibrate, upright with both arms stretched out"
    return labels


def _waiting_buttons(session: Session, seat: str) -> list[str]:
    frame = session.now - _STATUS_LEAD_TICKS
    buttons = session.meanings(seat)
    return [button for button in buttons if not session.accepts(seat, Press(button, frame))]


def _learner_hints(session: Session, seat: str) -> list[str]:
    ticks = session.seats.learners_awaited_ticks
    if not ticks:
        return []
    soon = f"in {math.ceil(ticks * TICK_S)} s"
    if session.seats.operators[seat].learning:
        return [f"The others are ready. They start without you {soon}, unless you are ready too."]
    return [f"Somebody is in the guided practice. You start when they are ready, or else {soon}."]


def _hints(session: Session, seat: str) -> list[str]:
    """What the operator has to do next, such as go on holding a button."""
    operator = session.seats.operators[seat]
    hints = [operator.advice] if operator.advice else []
    if not operator.linked:
        return hints
    for press in operator.buttons.holding:
        if session.accepts(seat, press):
            hints.append(f"Keep holding to {session.meanings(seat)[press.button]}.")
    if session.phase in (Phase.PRACTICE, Phase.RECORDING):
        hints += [_TAKEOVER_HINTS[part] for part in operator.retargeter.held]
    if session.phase == Phase.RECORDING:
        hints += [f"{agent} waits for its policy." for agent in session.partners.stopped]
    reader = operator.retargeter.reader
    if reader.sign_use or (reader.has_bare_hand and session.phase != Phase.RECORDING):
        hints.append(_SIGN_HINTS[reader.sign_use])
    return hints + _learner_hints(session, seat)


def _controller_lines(session: Session, seat: str | None) -> list[str]:
    """In practice, the controls that differ from those of the standard mode."""
    if seat is None or session.phase != Phase.PRACTICE or session.env.layout.lean is None:
        return []
    if session.seats.operators[seat].retargeter.reader.has_bare_hand:
        return []
    return ["Side button: pinch. Left stick in: clutch. Right stick back: lower."]


def _roles(session: Session) -> dict[str, str]:
    env = session.env
    return {agent: in_words(env.task.role(agent).name) for agent in env.possible_agents}


def _instructions(session: Session) -> dict[str, str]:
    return {agent: session.env.instruction(agent) for agent in session.env.possible_agents}


def _take(pending: PendingEpisode, playback: Playback | None) -> TakeStatus:
    return TakeStatus(
        number=pending.number,
        ticks=len(pending.episode),
        watching=playback is not None,
        playing=playback is not None and playback.playing,
    )


def _lines(words: Words, seat: str | None, seats: dict[str, SeatStatus], reached: int) -> list[str]:
    lines = [words["headline"]]
    if seat:
        lines.append(words["instructions"][seat])
    lines.append(_milestones_line(words["milestones"], reached))
    team = [_seat_line("You" if agent == seat else agent, each) for agent, each in seats.items()]
    lines += team if len(team) <= _SEAT_LINES else ["; ".join(team)]
    lines.append(words["counts"])
    return lines


def _lines_at_work(
    words: Words, seat: str, seats: dict[str, SeatStatus], reached: int
) -> list[str]:
    """An operator who is being recorded has no time to read more than this."""
    lines = [words["headline"]]
    if reached < len(words["milestones"]):
        lines.append(f"Next: {words['milestones'][reached]}")
    for agent, each in seats.items():
        if each["operator"] and (not each["linked"] or each["untracked"]):
            lines.append(_seat_line("You" if agent == seat else agent, each))
    return lines


def preview(session: Session, seat: str | None) -> Preview:
    """Returns what the holder of a token for `seat` of the `session` reads before joining."""
    operator = session.seats.operators.get(seat or "")
    return Preview(
        type="preview",
        title=task_title(session.env.entry.id),
        seat=seat,
        roles=_roles(session),
        instructions=_instructions(session),
        operator=operator.name if operator else None,
    )


def status(session: Session, seat: str | None, voices: Mapping[str, int] | None = None) -> Status:
    """Describe a session to one client.

    Args:
        session: The session.
        seat: The client's robot, or None for a spectator.
        voices: By seat, the number of each connection that has voice.

    Returns:
        The message.
    """
    env = session.env
    archive = session.archive
    pending = archive.pending
    playback = session.seats.operators[seat].playback if seat else None
    seats = {agent: _seat_status(session, agent) for agent in env.possible_agents}
    milestones = [rule.name for rule in env.task.milestones]
    reached = env.info()["milestone"]
    if pending:
        reached = int(pending.episode.milestones[playback.tick if playback else -1])
    seconds_per_success = None
    if archive.successes:
        seconds_per_success = round(session.attended_ticks * TICK_S / archive.successes, 1)

    words = Words(
        headline=_headline(session, playback),
        roles=_roles(session),
        instructions=_instructions(session),
        milestones=[in_words(name) for name in milestones],
        counts=_counts_line(archive, seconds_per_success),
        hints=_hints(session, seat) if seat else [],
    )
    if seat and session.phase == Phase.RECORDING and session.seats.takes_part(seat):
        lines = _lines_at_work(words, seat, seats, reached)
    else:
        lines = _lines(words, seat, seats, reached) + _controller_lines(session, seat)
        lines += session.log.last(_LOG_LINES)
    return Status(
        type="status",
        phase=session.phase,
        seed=session.seed,
        start=env.starts,
        milestones=milestones,
        reached=reached,
        failure=pending.episode.failure if pending else None,
        seats=seats,
        kept=archive.kept,
        successes=archive.successes,
        discarded=len(archive.discarded),
        seconds_per_success=seconds_per_success,
        lines=lines + words["hints"],
        buttons=_button_labels(session, seat) if seat else {},
        waiting=_waiting_buttons(session, seat) if seat else [],
        take=_take(pending, playback) if pending else None,
        words=words,
        voices=dict(voices or {}),
    )
