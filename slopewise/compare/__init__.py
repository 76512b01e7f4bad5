"""Tell a real change between two revisions from luck."""
