"""Our end of Unitree's protocols. The stand-in shares none of it."""
