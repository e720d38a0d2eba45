"""From a task's experts to a keypoint policy: the stages of `mate train robust-pixels`."""
