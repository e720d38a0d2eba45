"""From a task and its experts to trained policies, in stages that resume."""
