"""One age from several clocks."""
