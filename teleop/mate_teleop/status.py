"""What operators are told of a session: as fields, and as the lines that every client shows."""

import math
from typing import Any

from mate_envs.base.clock import TICK_S
from mate_teleop.protocol import COUNTDOWN, PRACTICE, RECORDING, REVIEW, SAVING
from mate_teleop.session import COUNTDOWN_TICKS, Session

_BUTTONS = {
    PRACTICE: {"a": "ready", "b": "next scene"},
    COUNTDOWN: {"b": "cancel"},
    RECORDING: {"b": "stop"},
    REVIEW: {"a": "keep", "discard": "discard"},
    SAVING: {},
}
_TAKING_OVER = {
    "height": "The robot keeps its height until you crouch or stand as it does.",
    "waist": "The waist stays until you look the way it faces.",
    "left_grip": "The left hand stays closed until you grip again.",
    "right_grip": "The right hand stays closed until you grip again.",
}


def _seat(session: Session, agent: str) -> dict[str, Any]:
    seat = {"role": session.env.task.role(agent).name, "operator": None}
    if (operator := session.operators.get(agent)) is None:
        return seat | {"partner": session.partners[agent].describe()["kind"]}
    return seat | {
        "operator": operator.hello.name,
        "driving": session.has_say(agent),
        "ready": operator.ready,
        "calibrated": operator.calibrated,
        "linked": operator.linked,
        "untracked": operator.untracked,
        "held": operator.retargeter.held,
        "lag_ms": round(1000 * TICK_S * operator.lag_ticks),
    }


def _seat_line(agent: str, seat: dict[str, Any], own: bool) -> str:
    who = f"{'You' if own else agent} ({seat['role']})"
    if seat["operator"] is None:
        return f"{who}: {seat['partner']}"
    if not seat["linked"]:
        return f"{who}: {seat['operator']}, LINK LOST"
    notes = [
        seat["operator"],
        f"lag {seat['lag_ms']} ms",
        *(f"{part.upper()} NOT TRACKED" for part in seat["untracked"]),
    ]
    return f"{who}: {', '.join(notes + ['ready'] * seat['ready'] + ['in the next episode'] * (not seat['driving']))}"


def _headline(session: Session) -> str:
    if session.phase == PRACTICE:
        return f"Practice, scene {session.seed}" if session.operators else "Waiting for an operator"
    if session.phase == COUNTDOWN:
        return f"Recording in {max(1, math.ceil((session.phase_began + COUNTDOWN_TICKS - session.now) * TICK_S))}"
    if session.phase == RECORDING:
        return f"RECORDING, {math.ceil((session.env.max_cycles - session.env.simulation.tick) * TICK_S)} s left"
    if session.phase == REVIEW and (episode := session.episode):
        outcome = "Success" if episode.success else f"No success: {episode.failure}"
        restored = (
            f"Take {session.take_number}, scene {episode.provenance['seed']}. "
            if session.restored
            else ""
        )
        return f"{restored}{outcome}, after {episode.duration_s:.0f} s"
    return "Saving" if session.episode else "Restoring"


def _buttons(session: Session, own: str | None) -> dict[str, str]:
    if own is None:
        return {}
    buttons = dict(_BUTTONS[session.phase]) if session.has_say(own) else {}
    if session.phase == PRACTICE and session.discarded:
        buttons["restore"] = f"restore take {session.discarded.first.number}"
    if (
        not session.operators[own].calibrated and session.phase != RECORDING
    ):  # the robot would stretch its arms too
        buttons["x"] = "calibrate, upright with both arms stretched out"
    return buttons


def _hints(session: Session, own: str | None) -> list[str]:
    """What the operator in that seat has to do next: go on holding a button, or take a part of the robot over."""
    if own is None:
        return []
    operator = session.operators[own]
    if not operator.linked:
        return []
    offers = _buttons(session, own)
    hints = [
        f"Keep holding to {offers[press.button]}."
        for press in operator.buttons.holding
        if press.button in offers and session.counts(own, press)
    ]
    if session.phase in (PRACTICE, RECORDING):
        hints += [_TAKING_OVER[part] for part in operator.retargeter.held]
    return hints


def status(session: Session, own: str | None) -> dict[str, Any]:
    """For the client in the seat ``own``, or for a spectator."""
    env, successes = session.env, session.successes
    seats = {agent: _seat(session, agent) for agent in env.possible_agents}
    names, reached = [rule.name for rule in env.task.milestones], env.info()["milestone"]
    per_success = round(session.attended_ticks * TICK_S / successes, 1) if successes else None
    counts = [f"Kept {session.kept}", f"successes {successes}"]
    if session.discarded:
        counts.append(f"discarded {len(session.discarded)}")
    if per_success:
        counts.append(f"{per_success:.0f} s per success")
    lines = [
        _headline(session),
        *([env.task.role(own).instruction] if own else []),
        "   ".join(
            f"[{'x' if place < reached else ' '}] {name}".replace(" ", "\xa0")
            for place, name in enumerate(names)
        ),
        *(_seat_line(agent, seat, agent == own) for agent, seat in seats.items()),
        ", ".join(counts),
        *_hints(session, own),
        *filter(None, [session.notice]),
    ]
    return {
        "type": "status",
        "phase": session.phase,
        "seed": session.seed,
        "start": env.starts,
        "milestones": names,
        "reached": reached,
        "failure": session.episode.failure if session.episode else None,
        "seats": seats,
        "kept": session.kept,
        "successes": successes,
        "discarded": len(session.discarded),
        "seconds_per_success": per_success,
        "lines": lines,
        "buttons": _buttons(session, own),
    }
