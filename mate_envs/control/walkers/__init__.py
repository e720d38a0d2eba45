"""Controllers of the legs and the waist, behind one interface."""
