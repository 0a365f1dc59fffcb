"""The mass clock: a giant's mass from a random forest, and its age from the mass."""
