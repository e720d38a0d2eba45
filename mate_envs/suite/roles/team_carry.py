"""The role of Team Carry."""

from mate_envs.authoring import BOTH_HEADS, Role

CARRIER = Role(
    "carrier",
    "Take your handle, lift the table with the others, "
    "carry it along the green lane and set it on the mat.",
    BOTH_HEADS,
    wordings=(
        "Lift the table together, follow the green lane and put it down on the mat.",
        "Hold your handle and help carry the table to the mat at the end of the green lane.",
        "The table goes on the mat. Pick it up as a team, and walk it along the green lane.",
    ),
    unseen_wordings=(
        "Please help move the table down the green lane, off the floor, and lower it on the mat.",
        "I need this table on the mat. Raise it with your teammates and keep to the green lane.",
    ),
)
