"""What only the Red Queen Gödel Machine needs. Start at `run.py`."""
