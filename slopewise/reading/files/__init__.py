"""Files to rows of cells."""
