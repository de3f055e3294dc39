"""Find the fastest neural network that is accurate enough for a device."""
