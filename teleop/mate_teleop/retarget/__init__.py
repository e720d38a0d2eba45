"""Retargeting: poses of head, controllers and hands become one robot's action, for any client.

Poses have the robot's axes (x ahead, y left, z up) and are in one of three frames:

- the *room*: the operator's tracking space, in the operator's metres;
- the *base frame*: on the floor below the upright robot's pelvis, in the robot's metres;
- the *torso frame*, which sinks with the pelvis, leans, and turns with the waist.

A `side` is 0 for left and 1 for right.
"""
