"""Finds words, numbers, units, dates, times and durations in text, with the libraries' data."""
