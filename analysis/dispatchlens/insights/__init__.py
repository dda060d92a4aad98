"""Answers drawn from a plan: why, what if, how much, and where."""
