"""The one way in which a current criterion changes. Start at `challenge.py`."""
