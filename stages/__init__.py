"""slopewise: regression that people can read and trust."""
