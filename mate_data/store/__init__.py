"""A folder of episodes, and the selection and statistics of its content."""
