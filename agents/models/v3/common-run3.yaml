# Run 3 of 5, in a checkout: casino train agents/models/v3/common-run3.yaml
version: 3
rules: common
start_from: runs/common-run2
seed: 55
device: cpu
threads: 1
budget:
  decisions: 64e6
ppo:
  games: 1024
  steps: 32
  learning_rate: 5e-4
  matrix_rate: 3.5
  entropy: 0.05
  minibatch: 8192
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
