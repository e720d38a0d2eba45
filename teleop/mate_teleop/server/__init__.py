"""The network side of a session: one port, with the web page and the WebSocket protocol."""
