"""What only the Double Ratchet needs. Start at `run.py`."""
