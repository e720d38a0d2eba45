"""`python -m deploy_g1.control SETTINGS`, which the environment starts. SETTINGS is JSON."""

import contextlib
import json
import socket
import sys

from deploy_g1.control.loop import Loop
from deploy_g1.control.motion import motion_for
from deploy_g1.protocol.channel import Channel, address, new_socket
from deploy_g1.protocol.messages import Refusal, Reply, Request
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.errors import MateError

_CALLER_TIMEOUT_S = 10


def _refuse_first_caller(listener: socket.socket, error: MateError) -> None:
    listener.settimeout(_CALLER_TIMEOUT_S)
    connected, _ = listener.accept()
    caller: Channel[Reply, Request] = Channel(connected)
    caller.send(Refusal(kind="refusal", detail=str(error)))


def main() -> None:
    """Run the control process until nothing needs it."""
    settings = ConnectionSettings(**json.loads(sys.argv[1]))
    # Compile the controller before listening, or a caller would take the wait for a hung process.
    # `Loop` meets the same errors again, when there is a caller to hear of them.
    with contextlib.suppress(MateError):
        motion_for(settings)
    with new_socket() as listener:
        try:
            listener.bind(address(settings))
        except OSError:
            return  # another process was quicker, and serves the caller
        listener.listen()
        try:
            loop = Loop(settings, listener)
        except MateError as error:
            _refuse_first_caller(listener, error)
        else:
            listener.setblocking(False)
            loop.run()


main()
