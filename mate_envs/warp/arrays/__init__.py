"""An array on a PyTorch device that NumPy's functions accept."""
