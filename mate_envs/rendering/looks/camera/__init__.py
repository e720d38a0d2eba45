"""What a real camera, such as a RealSense D435, does to the images of a random look."""
