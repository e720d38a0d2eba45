"""The roles of Push Hospital Bed."""

from mate_envs.authoring import BOTH_HEADS, Role

OPENER = Role(
    "opener",
    "Pull the door open and hold it, out of the bed's way.",
    BOTH_HEADS,
    wordings=(
        "Open the door wide and keep it open for the bed.",
        "Hold the door for your partner, and stay clear of the bed.",
        "Take the door by its handle, swing it open and do not let go until the bed is through.",
    ),
    unseen_wordings=(
        "Please get the door, and stop it from closing while the bed passes.",
        "A bed is coming, so open up and step aside with the door in your hand.",
    ),
)
PORTER = Role(
    "porter",
    "Take the bed by its handle and, once the door is open, push it all the way through.",
    BOTH_HEADS,
    wordings=(
        "Wait until your partner holds the door, then push the whole bed through the doorway.",
        "Steer the bed through the open door without hitting it, and stop on the other side.",
        "When the door is held open, move the bed into the next room.",
    ),
    unseen_wordings=(
        "Please wheel the bed out as soon as the way is clear, and halt beyond the doorway.",
        "I need the bed on the far side of that wall. Let your teammate get the door first.",
    ),
)
