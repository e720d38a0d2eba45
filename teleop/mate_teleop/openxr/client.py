"""The loop of `mate teleop join`: read the controllers, send them, render the newest frame."""

import contextlib
import time
from collections.abc import Callable
from typing import cast

import xr
from msgspec.structs import replace

from mate_envs.base.errors import InputError, MateError, SetupError
from mate_teleop.link import Link
from mate_teleop.openxr.bare_hands import BareHands
from mate_teleop.openxr.board import Board
from mate_teleop.openxr.controllers import Controllers
from mate_teleop.openxr.eye_renderer import Cues
from mate_teleop.openxr.eyes import Eyes
from mate_teleop.openxr.lines import board_lines
from mate_teleop.openxr.runtime import Runtime
from mate_teleop.protocol import Frame, Input, View
from mate_teleop.protocol.scene import MjcfScene

_FAREWELL_S = 6


def _read_input(
    runtime: Runtime, hands: Controllers | BareHands, seq: int, frame_number: int, time_ns: int
) -> Input:
    head = runtime.locate(runtime.head, time_ns)
    left, right = hands.read(time_ns)
    tracking = Input(seq, frame_number, head, left, right, runtime.space_number)
    if isinstance(hands, BareHands):
        return tracking
    left_stick_in = hands.stick_pressed(0)
    return replace(
        tracking, clutch=left_stick_in, discard=left_stick_in, restore=hands.stick_pressed(1)
    )


def _pulse_on_touch(controllers: Controllers, before: Frame, frame: Frame) -> None:
    if frame.left_touches != before.left_touches:
        controllers.pulse(0)
    if frame.right_touches != before.right_touches:
        controllers.pulse(1)


def _drive(runtime: Runtime, link: Link, eyes: Eyes, hands: Controllers | BareHands) -> None:
    board = Board(runtime)
    last_focused_frame = None
    view = View()
    ended_s = None
    for seq, (state, layers) in enumerate(runtime.frames(), start=1):
        try:
            update = link.newest()
        except MateError as error:
            # An operator in a headset does not see the terminal.
            ended_s = ended_s or time.monotonic()
            if time.monotonic() - ended_s > _FAREWELL_S:
                raise
            if state and state.should_render:
                layers.append(board.layer(["The session has ended", str(error)], view))
            continue
        if update is None:
            continue
        frame = update.frame
        view = frame.view
        time_ns = state.predicted_display_time if state else 0
        if state and runtime.focused:
            link.send(_read_input(runtime, hands, seq, frame.number, time_ns))
            if last_focused_frame is not None and isinstance(hands, Controllers):
                _pulse_on_touch(hands, last_focused_frame, frame)
            last_focused_frame = frame
        else:
            link.send(Input(seq, frame.number, space=runtime.space_number))
        if state and state.should_render and update.scene:
            scene = cast(MjcfScene, update.scene)
            take = update.status["take"]
            cues = Cues(watching=take["watching"]) if take else Cues(link.hands)
            layers.extend(eyes.layers(scene, frame, cues, time_ns))
            layers.append(board.layer(board_lines(update.status, link.silent), view))


def run(connect: Callable[[str], Link], say: Callable[[str], None], bare_hands: bool) -> None:
    """Drive a robot until Ctrl-C, or until the OpenXR runtime ends the session.

    Args:
        connect: Takes the headset's name, and opens a link that asks for the scene as MJCF.
        say: Prints a line.
        bare_hands: Whether to track the hands, in place of controllers.
    """
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        try:
            runtime = Runtime(stack, bare_hands)
            hands = BareHands(runtime, stack) if bare_hands else Controllers(runtime)
            link = connect(runtime.device)
            stack.callback(link.close)
            seat = link.welcome["seat"]
            if seat is None:
                raise InputError("That is the spectators' link. Open it in a browser.")
            say(f"Seated in {seat} with {runtime.device}. Ctrl-C leaves.")
            eyes = Eyes(runtime, seat, link.welcome["cameras"][seat])
            stack.callback(eyes.close)
            _drive(runtime, link, eyes, hands)
        except xr.XrException as error:
            raise SetupError(f"The OpenXR runtime failed: {error}") from None
