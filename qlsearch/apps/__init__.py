"""The helpers that export adds to a bundle. Those in JavaScript and Kotlin follow the rules in `runtime`."""
