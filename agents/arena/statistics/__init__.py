"""Intervals, ratings, Nash averaging and the sequential test."""
