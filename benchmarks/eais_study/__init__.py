"""Whether EAIS trains better policies than other samplers. See docs/reference/eais_study.md."""
