"""Steps the batches of games behind every environment."""
