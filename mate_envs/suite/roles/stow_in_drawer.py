"""The roles of Stow in Drawer."""

from mate_envs.authoring import BOTH_HEADS, Role

OPENER = Role(
    "opener",
    "Pull the drawer open, hold it until your partner has put something in, and let it shut.",
    BOTH_HEADS,
    wordings=(
        "Open the drawer for your partner, and let go when an object is inside.",
        "Hold the drawer open while the other robot fills it, then release it.",
        "Pull out the drawer and keep it open. Let it close once your partner is done.",
    ),
    unseen_wordings=(
        "Stop the drawer from sliding shut until something has been stored in it.",
        "Your teammate needs the drawer open for a moment: see to that, then leave it.",
    ),
)
STOWER = Role(
    "stower",
    "Pick up the {wanted} and, once the drawer is open, stand it in the drawer.",
    BOTH_HEADS,
    wordings=(
        "Put the {wanted} into the drawer that your partner holds open.",
        "Take the {wanted} from the table and place it in the open drawer.",
        "Bring the {wanted} to the drawer and set it down inside.",
    ),
    unseen_wordings=(
        "The {wanted} belongs in the drawer, so store it there.",
        "Of the things on the table, tidy away only the {wanted}, into the drawer.",
    ),
)
