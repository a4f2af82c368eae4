"""Confusion counts, their metrics, and calibration."""
