"""Defines what holders.py imports."""
SUBSCRIBERS = []
