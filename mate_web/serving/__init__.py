"""What a server of one of the pages needs."""
