"""FLOP and parameter formulas."""
