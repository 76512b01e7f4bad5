"""data.derive and data.where: from the file's typed columns to the table that is studied."""
