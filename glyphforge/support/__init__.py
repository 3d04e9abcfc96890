"""What any program needs: errors, messages, files and devices. Nothing here knows of writing."""
