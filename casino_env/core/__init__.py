"""The compiled engine. Nothing here is public: see docs/architecture.md for the map."""
