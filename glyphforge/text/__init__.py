"""Text as glyphforge sees it: items, character sets and Arabic-script joining."""
