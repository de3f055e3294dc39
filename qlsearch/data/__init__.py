"""From users' files to leak-free splits."""
