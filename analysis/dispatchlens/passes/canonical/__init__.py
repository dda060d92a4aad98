"""Folds and canonical forms: the rules that IREE applies between its passes, by kind of op."""
