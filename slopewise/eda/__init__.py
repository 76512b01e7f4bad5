"""A first look at the table, and the traps in it."""
