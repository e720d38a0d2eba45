"""The loop of `mate teleop join`: read the controllers, tell the server, draw the newest poses."""

import contextlib
from collections.abc import Callable

import xr

from mate_envs.base.errors import InputError, SetupError
from mate_teleop.link import Link, News
from mate_teleop.openxr.board import Board
from mate_teleop.openxr.controllers import Controllers
from mate_teleop.openxr.eyes import Eyes
from mate_teleop.openxr.runtime import Runtime
from mate_teleop.protocol import Input

_NAMES = {
    "a": "A",
    "b": "B",
    "x": "X",
    "discard": "Hold left stick in",
    "restore": "Hold right stick in",
}


def _lines(news: News, link: Link) -> list[str]:
    offers = [
        f"{_NAMES[button]}: {what}"
        for button, what in news.status["buttons"].items()
        if button in _NAMES
    ]
    return ["The link is lost."] * link.silent + [*news.status["lines"], "     ".join(offers)]


def _drive(runtime: Runtime, link: Link, eyes: Eyes) -> None:
    controllers, board, touches = Controllers(runtime), Board(runtime), None
    for seq, (state, layers) in enumerate(runtime.frames(), start=1):
        if (news := link.newest()) is None:
            continue
        frame, time_ns = news.frame, state.predicted_display_time if state else 0
        if state and runtime.focused:
            head = runtime.locate(runtime.head, time_ns)
            left, right = controllers.read(time_ns)
            discard = controllers.stick_pressed(0)
            restore = controllers.stick_pressed(1)
            link.send(
                Input(seq, frame.number, head, left, right, runtime.space_number, discard, restore)
            )
            before, touches = touches, (frame.left_touches, frame.right_touches)
            for hand in (hand for hand in range(2) if before and before[hand] != touches[hand]):
                controllers.pulse(hand)
        else:
            link.send(Input(seq, frame.number, space=runtime.space_number))
        if state and state.should_render and news.scene:
            layers += eyes.layers(news.scene["mjcf"], frame, time_ns)
            layers.append(board.layer(_lines(news, link), frame.view))


def run(connect: Callable[[str], Link], say: Callable[[str], None]) -> None:
    """Until Ctrl-C, or until the runtime ends the session. ``connect`` is given the device's name."""
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        try:
            runtime = Runtime(stack)
            link = stack.enter_context(contextlib.closing(connect(runtime.device)))
            if link.welcome["seat"] is None:
                raise InputError("That is the spectators' link. Open it in a browser.")
            say(f"Seated in {link.welcome['seat']} with {runtime.device}. Ctrl-C leaves.")
            _drive(
                runtime, link, stack.enter_context(contextlib.closing(Eyes(runtime, link.welcome)))
            )
        except xr.XrException as error:
            raise SetupError(f"The OpenXR runtime failed: {error}") from None
