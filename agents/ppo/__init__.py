"""Masked PPO by self-play: networks, model files, and training in importable stages."""
