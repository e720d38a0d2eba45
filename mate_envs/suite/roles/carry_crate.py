"""The role of Carry Crate."""

from mate_envs.authoring import BOTH_HEADS, Role

CARRIER = Role(
    "carrier",
    "Lift the crate with your partner, keep the balls in it, and set it on the table.",
    BOTH_HEADS,
    wordings=(
        "Take your end of the crate and carry it to the table without losing a ball.",
        "Together, move the crate of balls from the floor onto the table.",
        "Pick the crate up by its handle, keep it level, and put it down on the table.",
    ),
    unseen_wordings=(
        "The crate belongs on the table. Help to get it there with every ball inside.",
        "Raise the crate as a pair and rest it on the tabletop, spilling nothing.",
    ),
)
