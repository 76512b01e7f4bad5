"""The findings, the page and the terminal summary, from what the stages noted."""
