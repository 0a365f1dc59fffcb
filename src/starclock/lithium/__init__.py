"""The lithium clock: arrays in, arrays out. Needs only NumPy, SciPy, JAX, Flax and optax."""
