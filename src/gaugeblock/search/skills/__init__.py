"""The parts of a skill loop: a bank of skills, and a router, a critic and a writer to run it."""
