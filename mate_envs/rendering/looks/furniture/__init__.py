"""Furniture, as code with sampled parameters. Each public function is one family."""
