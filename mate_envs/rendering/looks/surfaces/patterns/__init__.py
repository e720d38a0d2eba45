"""The families of patterns. Those in the modules `unseen*` are kept for `look="unseen"`."""
