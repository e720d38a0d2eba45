"""A scene as bodies, joints and shapes, for a browser."""
