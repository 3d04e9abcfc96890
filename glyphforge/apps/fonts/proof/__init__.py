"""Proofreading a completed font: the ranking, the sheet, and the review that comes back from it."""
