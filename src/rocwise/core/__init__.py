"""Errors, result types, the input gate and the routines every statistic shares."""
