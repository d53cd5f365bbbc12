# How classic.safetensors was trained: casino train agents/models/classic.yaml
version: 1
rules: classic
seed: 1
threads: 1
budget:
  decisions: 45e6
opponents:
  self: 0.9
  greedy: 0.1             # so that it also punishes a player who always captures
network:
  hidden: [128, 128]
  action_hidden: [96, 64]
ppo:
  games: 2048
  minibatch: 2048
  learning_rate: 3e-3
  entropy: 0.2
  final_entropy: 0.03
  gae_lambda: 0.65
evaluation:
  baselines: [greedy]
  decks: 500
snapshot_every: 5e6
