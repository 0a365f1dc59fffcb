"""Ages from the slowing of cool dwarfs' rotation."""
