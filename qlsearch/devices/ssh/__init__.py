"""A Linux board, reached through the system's OpenSSH."""
