"""A hand: the letters of real lines, a reader of them, and new lines made from both."""
