"""Trains MATE's walker: imitation of a teacher, then PPO, in MuJoCo."""
