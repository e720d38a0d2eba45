"""`mate train`: recipes, and the call of ``lerobot-train`` that one stands for."""
