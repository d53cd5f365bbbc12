# How danish.safetensors was trained, in a checkout: casino train agents/models/v2/danish.yaml
version: 2
rules: danish
start_from: agents/models/v2/general.safetensors
seed: 13
device: cpu
threads: 1
budget:
  decisions: 4e6
ppo:
  games: 2048
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.08
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.03
evaluation:
  baselines: []
