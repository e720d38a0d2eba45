"""What every part needs: errors, the clock, arrays, poses, files and option checks."""
