"""Thresholds, net benefit and decision rules."""
