"""The roles of Table Through Door."""

from mate_envs.authoring import BOTH_HEADS, Role

REAR_CARRIER = Role(
    "rear_carrier",
    "When the door is open, lift the table, carry it through and set it on the green mat.",
    BOTH_HEADS,
    wordings=(
        "Wait for the door to open, then carry the table through it to the green mat.",
        "Take the rear of the table and bring it through the open door to the green mat.",
        "Once the door is held open, carry the table into the corridor and onto the green mat.",
    ),
    unseen_wordings=(
        "The table belongs on the green mat in the hallway. Take it there when the door opens.",
        "As soon as the way is clear, help move the table out of the room to the green mat.",
    ),
)
FRONT_CARRIER = Role(
    "front_carrier",
    "Lift the table, carry it backwards through the door and set it on the green mat.",
    BOTH_HEADS,
    wordings=(
        "Take the front of the table and carry it backwards through the door to the green mat.",
        "Carry the table backwards along the blue tape, then round the corner to the green mat.",
        "When your partner holds the table, lift it and back into the corridor to the green mat.",
    ),
    unseen_wordings=(
        "Go first with the table, in reverse, until it is above the green mat in the hallway.",
        "Help move the table out of the room to the green mat. You lead, facing your partner.",
    ),
)
OPENER = Role(
    "opener",
    "Pull the door open and hold it, out of the table's way.",
    BOTH_HEADS,
    wordings=(
        "Open the door and keep it open for the table.",
        "Hold the door open while the others carry the table through.",
        "Take the door's handle, pull it wide open and stay there.",
    ),
    unseen_wordings=(
        "Get the door for the two carriers, and do not let it swing shut.",
        "The table has to leave the room, so see that the door stays open.",
    ),
)
