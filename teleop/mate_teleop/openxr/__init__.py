"""The client for PC headsets."""
