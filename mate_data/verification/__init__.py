"""Checks that a stored episode is what its actions really do."""

from mate_data.verification.rerun import TOLERANCE
from mate_data.verification.verdicts import Verdict, verify, verify_all

__all__ = ["TOLERANCE", "Verdict", "verify", "verify_all"]
