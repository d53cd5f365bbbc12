"""The algorithm alone: rollout, advantages and update."""
