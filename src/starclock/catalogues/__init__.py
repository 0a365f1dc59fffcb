"""Any table in, canonical Arrow batches out, and back to files. Imports no JAX."""
