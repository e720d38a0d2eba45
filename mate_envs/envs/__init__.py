"""The PettingZoo and Gymnasium environments, and the episodes that they run."""
