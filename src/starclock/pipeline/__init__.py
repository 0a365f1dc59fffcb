"""Table in, table out: the one implementation behind the workflow, the command and Python."""
