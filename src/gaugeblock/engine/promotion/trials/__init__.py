"""Sequential tests, on the cases where a finalist and the incumbent disagree."""
