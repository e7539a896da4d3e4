"""Starts and stops the real programs that the tests put together."""
