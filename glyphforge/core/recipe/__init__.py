"""Recipes: finding, reading, overriding and checking them."""
