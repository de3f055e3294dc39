"""Training and conversion, in a process of their own. Only `client` is imported outside it."""
