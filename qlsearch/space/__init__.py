"""What a search may choose, and the budgets that it must meet."""
