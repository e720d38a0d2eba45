"""The roles of Bottle Handoff. The declaration puts its object's noun in place of `{thing}`."""

from mate_envs.authoring import BOTH_HEADS, Role

GIVER = Role(
    "giver",
    "Pick up the {thing}, bring it to your partner and hand it over.",
    BOTH_HEADS,
    wordings=(
        "Carry the {thing} to the other robot and pass it from hand to hand.",
        "Go and get the {thing}, and give it to your partner.",
        "Your partner needs the {thing}. Bring it over, and let go once they hold it.",
    ),
    unseen_wordings=(
        "Please fetch the {thing} and offer it to your teammate until they have it.",
        "Get the {thing} into your teammate's hand without putting it down on the way.",
    ),
)
TAKER = Role(
    "taker",
    "Wait on the blue mat, take the {thing} from your partner and stand it on the green spot.",
    BOTH_HEADS,
    wordings=(
        "Receive the {thing} at the blue mat, then put it upright on the green spot.",
        "Go to the blue mat. When you are handed the {thing}, stand it on the green spot.",
        "Meet your partner at the blue mat, take the {thing} and stand it on the green spot.",
    ),
    unseen_wordings=(
        "Please accept the {thing} at the blue mat and leave it upright on the green mark.",
        "I need the {thing} standing on the green mark. You will be given it at the blue mat.",
    ),
)
