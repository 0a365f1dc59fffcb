"""The lithium clock: the age of a cool dwarf from its Li 6708 Å line."""
