"""What each op computes, in NumPy. Importing any of it loads NumPy, so do that only to run."""
