# Run 3 of 4, in a checkout: casino train agents/models/v3/classic-run3.yaml
# It was stopped after 2,006 seconds and 101 million decisions.
version: 3
rules: classic
start_from: runs/classic-run2
opponents:
  self: 0.9
  greedy: 0.1
seed: 64
device: cpu
threads: 1
budget:
  seconds: 4200
ppo:
  games: 2048
  steps: 32
  learning_rate: 7e-4
  matrix_rate: 3.5
  entropy: 0.04
  gae_lambda: 0.65
  minibatch: 16384
  weight_decay: 0.02
  final_entropy: 0.012
evaluation:
  baselines: []
