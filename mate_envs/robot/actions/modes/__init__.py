"""One file per action mode. It has the mode's name, and its `LAYOUT` describes the action."""
