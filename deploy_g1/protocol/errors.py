"""The error of this package."""

from mate_envs.base.errors import MateError


class RobotError(MateError, RuntimeError):
    """The robot cannot be reached, or may not move."""
