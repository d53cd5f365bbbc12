"""The card table: matches that people play, put into their words, and served to a browser.

Only `app` and `server` need the `web` extra. The terminal game uses the rest.
"""
