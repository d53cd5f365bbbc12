# Run 2 of 4, in a checkout: casino train agents/models/v3/royal-run2.yaml
version: 3
rules: royal
start_from: runs/royal-run1
seed: 46
device: cpu
threads: 1
budget:
  decisions: 8e6
ppo:
  games: 512
  steps: 32
  learning_rate: 5e-4
  matrix_rate: 3.5
  entropy: 0.05
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
