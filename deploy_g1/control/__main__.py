"""``python -m deploy_g1.control HOOKUP``, which the environment starts."""

import json
import sys

from deploy_g1.control.loop import Loop
from deploy_g1.protocol.channel import Channel, address, new_socket
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.errors import MateError

_CALLER_S = 10


def main() -> None:
    settings = ConnectionSettings(**json.loads(sys.argv[1]))
    with new_socket() as listener:
        try:
            listener.bind(address(settings))
        except OSError:
            return  # another was quicker, and serves the caller
        listener.listen()
        try:
            loop = Loop(settings, listener)
        except MateError as error:
            listener.settimeout(_CALLER_S)
            Channel(listener.accept()[0]).send("refusal", detail=str(error))
        else:
            listener.setblocking(False)
            loop.run()


main()
