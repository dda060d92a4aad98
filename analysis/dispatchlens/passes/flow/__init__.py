"""From dispatch regions to named launches of executables."""
