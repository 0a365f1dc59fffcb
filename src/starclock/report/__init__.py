"""What is shown of results: the page, the plots, and the tallies and scores behind them."""
