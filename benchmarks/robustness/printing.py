"""How a row's result is printed."""

from mate_policies.evaluation.statistics import wilson


def print_row(name, result, episodes):
    """Print the successes with their 95% interval, and the kinds of failure."""
    low, high = wilson(result["successes"], episodes)
    count = f"{result['successes']} of {episodes}"
    print(f"{name}: {count} ({low:.0%} to {high:.0%}) {result['failures']}", flush=True)
