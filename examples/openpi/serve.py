"""Serves a checkpoint of `train.py` with openpi's own server, and tells MATE what it needs."""

import argparse
import hashlib
import logging
from pathlib import Path

from g1_config import read_description, train_config
from openpi.policies.policy_config import create_trained_policy
from openpi.serving.websocket_policy_server import WebsocketPolicyServer


def sha256_of(checkpoint: Path) -> str:
    """Returns a hash of the weights and statistics in `checkpoint`. MATE resumes a run by it."""
    digest = hashlib.sha256()
    for path in sorted([*checkpoint.glob("params/**/*"), *checkpoint.glob("assets/**/*")]):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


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
    metadata = policy.metadata | {"checkpoint_sha256": sha256_of(arguments.checkpoint)}
    WebsocketPolicyServer(policy, arguments.host, arguments.port, metadata).serve_forever()
