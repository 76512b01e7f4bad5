"""Users' SQL expressions: checked, run and written. DuckDB is imported on first use."""
