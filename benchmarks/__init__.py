"""Speed and memory beside the peers, measured by `make bench`."""
