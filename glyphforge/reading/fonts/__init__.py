"""Opening fonts, and shaping and drawing text with them."""
