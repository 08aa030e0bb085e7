"""Records, hashing and errors that every other layer shares."""
