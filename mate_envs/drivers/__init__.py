"""Drivers give robots their actions. The scripted experts are drivers too."""
