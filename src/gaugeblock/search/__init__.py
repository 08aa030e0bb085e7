"""The parts from which methods search for a rule. They see development data and nothing else."""
