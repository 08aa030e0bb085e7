"""The parts of checker repair: for final states, and for test suites."""
