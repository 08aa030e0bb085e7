"""Reinforcement learning: environments, episodes, and a learner behind a small seam."""
