"""What only ACCEL and Robust PLR need. Start at `run.py`."""
