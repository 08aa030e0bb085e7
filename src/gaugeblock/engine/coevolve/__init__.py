"""`gaugeblock coevolve`: agents and their evaluators, evolved together. Start at `command.py`."""
