"""The roles of Bottle into Cart. The declaration puts its object's noun in place of `{thing}`."""

from mate_envs.authoring import BOTH_HEADS, Role

DRIVER = Role(
    "driver",
    "Take the cart by its handle and park it on the green mat.",
    BOTH_HEADS,
    wordings=(
        "Push the cart onto the green mat and stop there.",
        "Steer the cart to the green mat and line it up.",
        "The cart goes on the green mat. Hold its handle and drive it there.",
    ),
    unseen_wordings=(
        "Please wheel the trolley over to the green mat and keep it still.",
        "I need the trolley parked squarely on the green mat.",
    ),
)
LOADER = Role(
    "loader",
    "Pick up the {thing} and, once the cart is parked, stand it in the cart.",
    BOTH_HEADS,
    wordings=(
        "Go and get the {thing}, wait until the cart is parked, and stand it inside.",
        "When the cart has stopped on the mat, put the {thing} upright in it.",
        "Load the {thing} into the cart, upright, but only after your partner has parked.",
    ),
    unseen_wordings=(
        "Please fetch the {thing} and leave it standing in the trolley after that is parked.",
        "The trolley will come to rest on the mat. Then I need the {thing} upright in it.",
    ),
)
