"""A dropout network of one measurement over temperature and age: training, its grid, and folds."""
