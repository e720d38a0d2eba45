"""The classic back ends: MuJoCo's OpenGL renderer, and ray casting where there is no OpenGL."""
