"""What the client, the control process and the stand-in agree on."""
