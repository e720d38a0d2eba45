"""A detector of a task's keypoints, and its training on single images in ever new rooms."""
