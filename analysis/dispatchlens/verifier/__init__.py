"""The rules that well-formed IR keeps, as IREE 3.14 applies them."""
