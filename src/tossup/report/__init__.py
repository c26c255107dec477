"""Charts, maps, text and HTML pages that present forecasts, scores and backtests."""
