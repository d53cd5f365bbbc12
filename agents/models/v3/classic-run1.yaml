# Run 1 of 4, in a checkout: casino train agents/models/v3/classic-run1.yaml
version: 3
rules: classic
start_from: agents/models/v2/classic.safetensors
opponents:
  self: 0.9
  greedy: 0.1
seed: 34
device: cpu
threads: 1
budget:
  decisions: 6e6
network:
  widths: [320, 128, 64]
  afterstates_version: 2
ppo:
  games: 512
  steps: 32
  learning_rate: 3e-4
  matrix_rate: 3.5
  entropy: 0.025
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
