"""A LeRobot policy that acts on the keypoints that a detector finds in the head camera's image.

LeRobot finds its parts by the names of these files.
"""

from mate_policies.plugin.keypoint import configuration_keypoint  # noqa: F401, it registers the type
