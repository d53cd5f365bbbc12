"""Results for people: in the terminal, as a page and as a spreadsheet.

Each module has first what every report uses, and then a tournament's own. A table is a list of
rows, and a row gives its cells by their headings, so that all three take the same.
"""
