"""The roles of Pass Along. The declaration puts its object's noun in place of `{thing}`."""

from mate_envs.authoring import BOTH_HEADS, Role

PICKER = Role(
    "picker",
    "Stay on your blue mat, pick up each {thing} and hand it to the next robot.",
    BOTH_HEADS,
    wordings=(
        "Take one {thing} after the other from the table and pass it on. Keep to your mat.",
        "Without leaving your mat, give each {thing} on the table to your neighbour.",
        "Lift each {thing}, turn round on your mat and hand it over.",
    ),
    unseen_wordings=(
        "You start the chain: send every {thing} on its way, and do not step off your mat.",
        "Remain on the blue mat and feed every {thing} from the table to the robot behind you.",
    ),
)
PASSER = Role(
    "passer",
    "Stay on your blue mat, take each {thing} from one neighbour and hand it to the other.",
    BOTH_HEADS,
    wordings=(
        "Take one {thing} after the other and pass it on. Keep to your mat.",
        "Without leaving your mat, give each {thing} that you get to the next robot.",
        "Take each {thing}, turn round on your mat and hand it over.",
    ),
    unseen_wordings=(
        "You are a link in the chain: keep every {thing} moving, and do not step off your mat.",
        "Remain on the blue mat and forward every {thing} to the robot behind you.",
    ),
)
PLACER = Role(
    "placer",
    "Stay on your blue mat, take each {thing} and stand it on a free green spot.",
    BOTH_HEADS,
    wordings=(
        "Take one {thing} after the other and put each on its own green spot. Keep to your mat.",
        "Without leaving your mat, place each {thing} that you get on an empty green spot.",
        "Take each {thing}, turn round on your mat and set it down on a free green spot.",
    ),
    unseen_wordings=(
        "You end the chain: leave one {thing} on every green spot, and do not step off your mat.",
        "Remain on the blue mat and fill each green spot with a {thing} from your neighbour.",
    ),
)
