# Run 1 of 5, in a checkout: casino train agents/models/v3/common-run1.yaml
version: 3
rules: common
start_from: agents/models/v2/classic.safetensors
seed: 35
device: cpu
threads: 1
budget:
  decisions: 10e6
network:
  widths: [320, 128, 64]
  afterstates_version: 2
ppo:
  games: 512
  steps: 32
  learning_rate: 7e-4
  matrix_rate: 3.5
  entropy: 0.05
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
