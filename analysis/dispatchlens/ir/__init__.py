"""The IR and the tools that print and rewrite it. Nothing here knows a particular op."""
