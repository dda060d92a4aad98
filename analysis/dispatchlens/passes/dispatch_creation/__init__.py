"""The passes of IREE's DispatchCreation phase."""
