"""The success rates of the whole-body skills, from varied starts."""
