"""The stages of a policy that acts on keypoints: images, a detector, and its detections."""
