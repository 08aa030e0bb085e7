"""`gaugeblock report`."""
