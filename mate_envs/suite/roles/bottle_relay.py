"""The roles of Bottle Relay. The declaration puts its object's noun in place of `{thing}`."""

from mate_envs.authoring import BOTH_HEADS, Role

SENDER = Role(
    "sender",
    "Pick up the {thing} and stand it on the blue spot on the midway table.",
    BOTH_HEADS,
    wordings=(
        "Carry the {thing} to the midway table and put it upright on the blue spot.",
        "Bring the {thing} to the blue spot and leave it standing there.",
        "The {thing} goes on the blue spot. Take it there, and keep it upright.",
    ),
    unseen_wordings=(
        "Please fetch the {thing} and leave it upright on the blue mark for your partner.",
        "I need the {thing} standing on the blue mark, halfway to the goal.",
    ),
)
RECEIVER = Role(
    "receiver",
    "Wait for the {thing} on the blue spot, then carry it to the green spot and stand it there.",
    wordings=(
        "Once the {thing} stands on the blue spot, move it to the green spot, upright.",
        "Take the {thing} from the blue spot when it arrives, and stand it on the green spot.",
        "Your partner brings the {thing} to the blue spot. Put it upright on the green spot.",
    ),
    unseen_wordings=(
        "Please collect the {thing} at the blue mark and leave it upright on the green mark.",
        "As soon as the {thing} is on the blue mark, I need it standing on the green mark.",
    ),
)
