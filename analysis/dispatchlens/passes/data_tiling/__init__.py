"""Giving the operands of matmuls layouts that the target chooses."""
