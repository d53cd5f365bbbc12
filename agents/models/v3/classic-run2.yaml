# Run 2 of 4, in a checkout: casino train agents/models/v3/classic-run2.yaml
version: 3
rules: classic
start_from: runs/classic-run1
opponents:
  self: 0.9
  greedy: 0.1
seed: 44
device: cpu
threads: 1
budget:
  decisions: 12e6
ppo:
  games: 512
  steps: 32
  learning_rate: 2.5e-4
  matrix_rate: 3.5
  entropy: 0.025
  minibatch: 8192
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
