"""The clocks: a folder for each, and `base`, the protocol that they follow."""
