"""A match with a person: offers, advice and replays. `web` shows it."""
