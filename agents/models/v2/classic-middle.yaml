# The second of three runs, in a checkout: casino train agents/models/v2/classic-middle.yaml
version: 2
rules: classic
start_from: runs/classic-start
opponents:
  self: 0.95
  greedy: 0.05
seed: 17
device: cpu
threads: 1
budget:
  decisions: 30e6
ppo:
  games: 4096
  learning_rate: 1e-3
  matrix_rate: 3.5
  entropy: 0.08
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.02
evaluation:
  baselines: []
