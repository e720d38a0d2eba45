"""The roles of Clear the Floor."""

from mate_envs.authoring import BOTH_HEADS, Role

PORTER = Role(
    "porter",
    "Wheel the bin to each thing that your partner picks up from the floor.",
    BOTH_HEADS,
    wordings=(
        "Bring the bin to your partner for each thing on the floor.",
        "Follow your partner with the bin until the floor is clear.",
        "Take the bin by its handle and keep it beside your partner.",
    ),
    unseen_wordings=(
        "Roll the container along, so that your teammate can fill it with the litter.",
        "Your job is the bin: have it ready wherever litter is being collected.",
    ),
)
PICKER = Role(
    "picker",
    "Pick up each thing from the floor, and put it in the bin when the bin has come.",
    BOTH_HEADS,
    wordings=(
        "Put everything on the floor into the bin that your partner brings.",
        "Clear the floor: lift each thing, wait for the bin, and put it in.",
        "Take the things from the floor one by one, and put them in the bin beside you.",
    ),
    unseen_wordings=(
        "Gather the litter into the container that your teammate rolls up to you.",
        "Nothing may stay on the ground, so collect it all in the bin as it arrives.",
    ),
)
