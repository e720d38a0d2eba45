"""The network side of a session: one port, with the page and the WebSocket protocol."""
