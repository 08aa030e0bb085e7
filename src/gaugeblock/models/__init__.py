"""Calling models: providers, retries and spending caps."""
