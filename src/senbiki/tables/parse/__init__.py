"""Turning cells into numbers, dates and labels."""
