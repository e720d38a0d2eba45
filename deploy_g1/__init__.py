"""A physical Unitree G1 behind the simulator's Gymnasium API.

Importing this package registers `deploy_g1/G1Real-v0`.
"""

import gymnasium

from deploy_g1.protocol.errors import RobotError

__all__ = ["RobotError"]

gymnasium.register("deploy_g1/G1Real-v0", "deploy_g1.client.env:G1RealEnv", nondeterministic=True)
