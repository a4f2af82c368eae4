"""The rocwise command: arguments only."""
