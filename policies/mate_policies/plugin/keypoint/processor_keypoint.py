"""The keypoint policy takes LeRobot's default processors."""

from lerobot.processor.factory import make_default_pre_post_processors

make_mate_keypoint_pre_post_processors = make_default_pre_post_processors
