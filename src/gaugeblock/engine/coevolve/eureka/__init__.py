"""What only Eureka needs. Start at `run.py`."""
