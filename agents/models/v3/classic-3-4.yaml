# How classic-3-4.safetensors was trained, in a checkout: casino train agents/models/v3/classic-3-4.yaml
version: 3
rules: classic:players=3
rules_mix:
  classic:players=3: 3
  classic:players=4: 1
  classic:players=4,partnerships=true: 2
start_from: agents/models/v2/classic.safetensors
seed: 32
device: cpu
threads: 1
budget:
  decisions: 4e6
ppo:
  games: 768
  steps: 32
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.08
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.02
evaluation:
  baselines: []
