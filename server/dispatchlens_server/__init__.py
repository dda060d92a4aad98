"""The language server and the command line: two thin fronts on `dispatchlens`."""
