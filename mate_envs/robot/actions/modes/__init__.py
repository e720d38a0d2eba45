"""One file per action mode. The file has the mode's name, and its `LAYOUT` describes the action."""
