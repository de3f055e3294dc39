"""The study, its cache and its front."""
