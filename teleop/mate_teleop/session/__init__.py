"""One simulation, the operators in its seats, and the episodes that they record. No networking."""

from mate_teleop.session.controls import Session

__all__ = ["Session"]
