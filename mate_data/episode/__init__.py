"""One joint episode: its content, its provenance and its file."""
