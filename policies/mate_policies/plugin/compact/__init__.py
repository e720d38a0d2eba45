"""A LeRobot policy that is small enough to train on a CPU.

LeRobot finds its parts by the names of these files.
"""

from mate_policies.plugin.compact import configuration_compact  # noqa: F401, it registers the type
