"""States, offices, races, calendars, candidates, and the rules that turn races into control."""
