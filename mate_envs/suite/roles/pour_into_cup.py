"""The roles of Pour into Cup."""

from mate_envs.authoring import BOTH_HEADS, Role

HOLDER = Role(
    "holder",
    "Take the cup to the blue mat, and hold it out while your partner fills it.",
    BOTH_HEADS,
    wordings=(
        "Pick up the cup, stand on the blue mat and hold the cup out to be filled.",
        "Fetch the cup, and hold it upright for your partner on the blue mat.",
        "Go to the blue mat with the cup, and catch the beads that your partner pours.",
    ),
    unseen_wordings=(
        "Your partner wants to pour, so offer the cup from the blue mat.",
        "Lift the cup off its stand and keep it steady over the blue mat for filling.",
    ),
)
POURER = Role(
    "pourer",
    "Pick up the bottle, and pour its beads into the cup that your partner holds.",
    BOTH_HEADS,
    wordings=(
        "Take the bottle to your partner and pour the beads into the cup.",
        "Fetch the bottle, and fill your partner's cup with the beads.",
        "Bring the bottle, and empty it into the cup without spilling.",
    ),
    unseen_wordings=(
        "The beads in the bottle belong in your partner's cup, so tip them in.",
        "Grab the bottle and transfer its contents to the cup that is offered to you.",
    ),
)
