"""From the text's IR to the program that IREE's optimisations start from."""
