# Run 1 of 2, in a checkout: casino train agents/models/v3/danish-run1.yaml
version: 3
rules: danish
start_from: agents/models/v2/danish.safetensors
seed: 37
device: cpu
threads: 1
budget:
  decisions: 3e6
network:
  widths: [256, 128, 64]
  afterstates_version: 2
ppo:
  games: 512
  steps: 32
  learning_rate: 6e-4
  matrix_rate: 3.5
  entropy: 0.05
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.02
evaluation:
  baselines: []
