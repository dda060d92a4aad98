"""The passes of IREE's GlobalOptimization phase that affect dispatches."""
