"""The PettingZoo environment that runs every task, and its Gymnasium views."""
