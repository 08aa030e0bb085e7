"""What follows the summary, for each of the longer results."""
