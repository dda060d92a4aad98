"""IREE's check dialect: the assertions of its end-to-end tests."""
