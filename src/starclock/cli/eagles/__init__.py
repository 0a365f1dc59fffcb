"""A drop-in for the EAGLES script: its arguments, input layouts and output files."""
