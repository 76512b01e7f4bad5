"""New rows in, predictions out: from files and from pandas frames."""
