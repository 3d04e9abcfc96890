"""The one exception that stands for a user's mistake."""


class GlyphforgeError(Exception):
    """A problem the user can fix. The message names the cause and the fix."""
