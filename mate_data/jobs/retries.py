"""What happens when a worker dies, which is the same on every back end."""

from mate_envs.base.errors import MateError

#: How often a job is started again after its worker died.
RETRIES = 2


def workers_died() -> MateError:
    """Returns the error for a job that has used up its retries."""
    return MateError(
        f"A job's worker died {1 + RETRIES} times, perhaps for lack of memory. "
        "Run the command again to resume."
    )
