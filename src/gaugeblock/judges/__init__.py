"""Putting a case to a model, and reading its verdict."""
