"""`python -m dispatchlens_server` is the `dispatchlens` command."""

from dispatchlens_server.cli import main

if __name__ == "__main__":
    main()
