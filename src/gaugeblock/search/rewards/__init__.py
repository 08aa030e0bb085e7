"""Reward programs: training on them, and finding better ones."""
