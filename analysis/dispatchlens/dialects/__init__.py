"""One module or package per modelled dialect, named after it and imported on first use."""
