"""People on the robots' skeletons, for a partner who will be a real person."""
