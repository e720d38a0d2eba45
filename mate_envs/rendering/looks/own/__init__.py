"""The user's own photographs and furniture."""
