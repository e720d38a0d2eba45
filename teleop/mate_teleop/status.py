"""What operators are told of a session: as fields, and as the lines that every client shows."""

import math
from typing import Any

from mate_envs.robot import g1
from mate_teleop.protocol import COUNTDOWN, PRACTICE, RECORDING, REVIEW, SAVING
from mate_teleop.session import COUNTDOWN_TICKS, Session

_BUTTONS = {
    PRACTICE: {"a": "ready", "b": "next scene"},
    COUNTDOWN: {"b": "cancel"},
    RECORDING: {"b": "stop"},
    REVIEW: {"a": "keep", "b": "discard"},
    SAVING: {},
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
        "lag_ms": round(1000 * g1.TICK_S * operator.lag_ticks),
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
        return f"Recording in {max(1, math.ceil((session.phase_began + COUNTDOWN_TICKS - session.now) * g1.TICK_S))}"
    if session.phase == RECORDING:
        return f"RECORDING, {math.ceil((session.env.max_cycles - session.env.simulation.tick) * g1.TICK_S)} s left"
    if session.phase == REVIEW and (episode := session.episode):
        return f"{'Success' if episode.success else f'No success: {episode.failure}'}, after {episode.duration_s:.0f} s"
    return "Saving"


def _buttons(session: Session, own: str | None) -> dict[str, str]:
    if own is None:
        return {}
    calibrate = {} if session.operators[own].calibrated else {"x": "calibrate, upright with both arms stretched out"}
    return (_BUTTONS[session.phase] if session.has_say(own) else {}) | calibrate


def status(session: Session, own: str | None) -> dict[str, Any]:
    """For the client in the seat ``own``, or for a spectator."""
    env, successes = session.env, session.successes
    seats = {agent: _seat(session, agent) for agent in env.possible_agents}
    names, reached = [rule.name for rule in env.task.milestones], env.info()["milestone"]
    per_success = round(session.attended_ticks * g1.TICK_S / successes, 1) if successes else None
    lines = [
        _headline(session),
        *([env.task.role(own).instruction] if own else []),
        "   ".join(
            f"[{'x' if place < reached else ' '}] {name}".replace(" ", "\xa0") for place, name in enumerate(names)
        ),
        *(_seat_line(agent, seat, agent == own) for agent, seat in seats.items()),
        f"Kept {session.kept}, successes {successes}" + (f", {per_success:.0f} s per success" if per_success else ""),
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
        "seconds_per_success": per_success,
        "lines": lines,
        "buttons": _buttons(session, own),
    }
