"""What the clocks share whose model is a trained network's table over Teff and age."""
