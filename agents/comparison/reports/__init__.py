"""A comparison for people: in the terminal, as a page and as a spreadsheet."""
