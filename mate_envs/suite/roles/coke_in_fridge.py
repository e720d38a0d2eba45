"""The roles of Coke in Fridge. The declaration puts its object's noun in place of `{thing}`."""

from mate_envs.authoring import BOTH_HEADS, Role

OPENER = Role(
    "opener",
    "Pull the fridge door open and hold it.",
    BOTH_HEADS,
    wordings=(
        "Open the fridge wide and keep it open.",
        "Hold the fridge open for your partner.",
        "Take the fridge door by its handle, swing it open and do not let go.",
    ),
    unseen_wordings=(
        "Please get the refrigerator door and stop it from closing.",
        "Your teammate has to reach into the refrigerator, so open it and keep hold of it.",
    ),
)
STOCKER = Role(
    "stocker",
    "Pick up the {thing} and, once the door is open, stand it on the green spot in the fridge.",
    BOTH_HEADS,
    wordings=(
        "Put the {thing} upright on the green spot in the fridge while the door is held open.",
        "Go and get the {thing}, wait for the door, and stand it on the green spot.",
        "When the fridge is open, bring the {thing} and stand it on the green spot inside.",
    ),
    unseen_wordings=(
        "Please store the {thing} in the refrigerator, upright on the green mark.",
        "The {thing} has to stay cold. Leave it standing on the refrigerator's green mark.",
    ),
)
