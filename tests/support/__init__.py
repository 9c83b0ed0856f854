"""Servers, models and data that the tests share."""
