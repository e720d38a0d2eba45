"""Makes validated variants of an episode from its recording alone."""
