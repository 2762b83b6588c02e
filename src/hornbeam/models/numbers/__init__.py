"""Estimating and judging numbers and dates, with offset rules and range rules."""
