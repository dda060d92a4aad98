"""Our models of IREE's passes, grouped by phase. `pipeline` lists them in order."""
