"""Any table in, Arrow batches of declared fields out, and back to files. Knows no clock."""
