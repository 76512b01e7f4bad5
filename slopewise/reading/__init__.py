"""Users' tables, as people save them, to typed columns."""
