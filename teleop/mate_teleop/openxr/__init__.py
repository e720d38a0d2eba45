"""The client for PC headsets, through OpenXR."""
