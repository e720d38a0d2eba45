"""The status message: a session's state as fields, and as the lines that every client shows."""

import math
from collections.abc import Mapping

from mate_envs.base.clock import TICK_S
from mate_teleop.protocol import Phase, SeatStatus, Status
from mate_teleop.session.archive import Archive, PendingEpisode
from mate_teleop.session.buttons import Button
from mate_teleop.session.state_machine import COUNTDOWN_TICKS, Session

_BUTTON_LABELS: dict[Phase, dict[str, str]] = {
    Phase.PRACTICE: {Button.A: "ready", Button.B: "next scene"},
    Phase.COUNTDOWN: {Button.B: "cancel"},
    Phase.RECORDING: {Button.B: "stop"},
    Phase.REVIEW: {Button.A: "keep", Button.DISCARD: "discard"},
    Phase.SAVING: {},
}
_TAKEOVER_HINTS = {
    "height": "The robot keeps its height until you crouch or stand as it does.",
    "waist": "The waist stays until you look the way it faces.",
    "left_grip": "The left hand stays closed until you grip again.",
    "right_grip": "The right hand stays closed until you grip again.",
}


def _seat_status(session: Session, agent: str) -> SeatStatus:
    role = session.env.task.role(agent).name
    operator = session.seats.operators.get(agent)
    if operator is None:
        kind = session.partners[agent].describe()["kind"]
        return SeatStatus(role=role, operator=None, partner=str(kind))
    return SeatStatus(
        role=role,
        operator=operator.hello.name,
        driving=session.seats.takes_part(agent),
        ready=operator.ready,
        calibrated=operator.calibrated,
        linked=operator.linked,
        untracked=operator.untracked,
        held=operator.retargeter.held,
        lag_ms=round(1000 * TICK_S * operator.lag_ticks),
    )


def _seat_line(name: str, seat: SeatStatus) -> str:
    who = f"{name} ({seat['role']})"
    if seat["operator"] is None:
        return f"{who}: {seat['partner']}"
    if not seat["linked"]:
        return f"{who}: {seat['operator']}, LINK LOST"
    notes = [seat["operator"], f"lag {seat['lag_ms']} ms"]
    notes += [f"{part.upper()} NOT TRACKED" for part in seat["untracked"]]
    if seat["ready"]:
        notes.append("ready")
    if not seat["driving"]:
        notes.append("in the next episode")
    return f"{who}: {', '.join(notes)}"


def _review_headline(pending: PendingEpisode) -> str:
    episode = pending.episode
    outcome = "Success" if episode.success else f"No success: {episode.failure}"
    headline = f"{outcome}, after {episode.duration_s:.0f} s"
    if pending.restored:
        return f"Take {pending.number}, scene {episode.provenance['seed']}. {headline}"
    return headline


def _headline(session: Session) -> str:
    pending = session.archive.pending
    if session.phase == Phase.PRACTICE:
        if not session.seats.operators:
            return "Waiting for an operator"
        return f"Practice, scene {session.seed}"
    if session.phase == Phase.COUNTDOWN:
        ticks_left = session.phase_began + COUNTDOWN_TICKS - session.now
        return f"Recording in {max(1, math.ceil(ticks_left * TICK_S))}"
    if session.phase == Phase.RECORDING:
        ticks_left = session.env.max_cycles - session.env.simulation.tick
        return f"RECORDING, {math.ceil(ticks_left * TICK_S)} s left"
    if pending is None:
        return "Restoring"
    return _review_headline(pending) if session.phase == Phase.REVIEW else "Saving"


def _milestones_line(names: list[str], reached: int) -> str:
    items = []
    for index, name in enumerate(names):
        box = "[x]" if index < reached else "[ ]"
        # A client may wrap the line between two milestones, but not inside one.
        items.append(f"{box} {name}".replace(" ", "\N{NO-BREAK SPACE}"))
    return "   ".join(items)


def _counts_line(archive: Archive, seconds_per_success: float | None) -> str:
    counts = [f"Kept {archive.kept}", f"successes {archive.successes}"]
    if archive.discarded:
        counts.append(f"discarded {len(archive.discarded)}")
    if seconds_per_success:
        counts.append(f"{seconds_per_success:.0f} s per success")
    return ", ".join(counts)


def _button_labels(session: Session, seat: str) -> dict[str, str]:
    labels = dict(_BUTTON_LABELS[session.phase]) if session.seats.takes_part(seat) else {}
    discarded = session.archive.discarded
    if session.phase == Phase.PRACTICE and discarded:
        labels[Button.RESTORE] = f"restore take {discarded.first.number}"
    # Calibration is not offered in a recording, since the robot would stretch its arms too.
    if not session.seats.operators[seat].calibrated and session.phase != Phase.RECORDING:
        labels[Button.X] = "calibrate, upright with both arms stretched out"
    return labels


def _hints(session: Session, seat: str, labels: Mapping[str, str]) -> list[str]:
    """What the operator has to do next: go on holding a button, or take over part of the robot."""
    operator = session.seats.operators[seat]
    if not operator.linked:
        return []
    hints = []
    for press in operator.buttons.holding:
        if press.button in labels and session.accepts(seat, press):
            hints.append(f"Keep holding to {labels[press.button]}.")
    if session.phase in (Phase.PRACTICE, Phase.RECORDING):
        hints += [_TAKEOVER_HINTS[part] for part in operator.retargeter.held]
    return hints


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
    seats = {agent: _seat_status(session, agent) for agent in env.possible_agents}
    milestones = [rule.name for rule in env.task.milestones]
    reached = env.info()["milestone"]
    labels = _button_labels(session, seat) if seat else {}
    seconds_per_success = None
    if archive.successes:
        seconds_per_success = round(session.attended_ticks * TICK_S / archive.successes, 1)

    lines = [_headline(session)]
    if seat:
        lines.append(env.instruction(seat))
    lines.append(_milestones_line(milestones, reached))
    for agent, seat_status in seats.items():
        lines.append(_seat_line("You" if agent == seat else agent, seat_status))
    lines.append(_counts_line(archive, seconds_per_success))
    if seat:
        lines += _hints(session, seat, labels)
    if session.notice:
        lines.append(session.notice)

    return Status(
        type="status",
        phase=session.phase,
        seed=session.seed,
        start=env.starts,
        milestones=milestones,
        reached=reached,
        failure=archive.pending.episode.failure if archive.pending else None,
        seats=seats,
        kept=archive.kept,
        successes=archive.successes,
        discarded=len(archive.discarded),
        seconds_per_success=seconds_per_success,
        lines=lines,
        buttons=labels,
        voices=dict(voices or {}),
    )
