"""Series in time: trends that continue, seasons that repeat, and the error of a forecast."""
