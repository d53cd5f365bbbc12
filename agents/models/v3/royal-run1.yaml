# Run 1 of 4, in a checkout: casino train agents/models/v3/royal-run1.yaml
version: 3
rules: royal
start_from: agents/models/v2/classic.safetensors
seed: 36
device: cpu
threads: 1
budget:
  decisions: 5e6
network:
  widths: [320, 128, 64]
  afterstates_version: 2
ppo:
  games: 512
  steps: 32
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.06
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.02
evaluation:
  baselines: []
