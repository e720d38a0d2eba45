"""Serves a checkpoint of `train.py` with openpi's own server, and tells MATE what it needs."""

import argparse
import logging
from pathlib import Path

from g1_config import read_description, train_config
from openpi.policies.policy_config import create_trained_policy
from openpi.serving.websocket_policy_server import WebsocketPolicyServer

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="Such as checkpoints/g1/relay/29999.")
    parser.add_argument("trained_on", type=Path, help="The export's folder, or its mate.json.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()

    logging.basicConfig(level=logging.INFO, force=True)
    config = train_config(read_description(arguments.trained_on))
    policy = create_trained_policy(config, arguments.checkpoint)
    WebsocketPolicyServer(policy, arguments.host, arguments.port, policy.metadata).serve_forever()
