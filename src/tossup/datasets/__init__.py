"""The catalog of public data: downloads, built-in polls, rosters, results and candidates."""
