# Run 2 of 5, in a checkout: casino train agents/models/v3/common-run2.yaml
version: 3
rules: common
start_from: runs/common-run1
seed: 45
device: cpu
threads: 1
budget:
  decisions: 22e6
ppo:
  games: 512
  steps: 32
  learning_rate: 6e-4
  matrix_rate: 3.5
  entropy: 0.06
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
