"""Inferring what a rule's dimensions are worth, and how much the labels leave open."""
