# Run 2 of 3, in a checkout: casino train agents/models/v3/mzansi-run2.yaml
version: 3
rules: mzansi
start_from: runs/mzansi-run1
seed: 43
device: cpu
threads: 1
budget:
  decisions: 9e6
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
