"""Cutting one long reduction into many that run at once, and a short one that combines them."""
