"""Which exits answer: the threshold sweep and the statistical rule behind the recommendation."""
