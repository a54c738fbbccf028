"""Stands in for pip, which takes a second at each start to name indexes that no story uses."""
