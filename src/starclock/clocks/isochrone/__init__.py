"""Ages from where a star lies among the isochrones."""
