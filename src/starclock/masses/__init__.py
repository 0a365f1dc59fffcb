"""The mass clock: arrays in, arrays out. Needs only NumPy, SciPy and scikit-learn."""
