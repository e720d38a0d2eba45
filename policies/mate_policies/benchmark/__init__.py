"""`mate benchmark`: versioned suites, results that can be checked, and the leaderboard."""
