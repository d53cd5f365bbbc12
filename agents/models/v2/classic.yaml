# How classic.safetensors was trained, in a checkout, after classic-middle.yaml:
# casino train agents/models/v2/classic.yaml
version: 2
rules: classic
start_from: runs/classic-middle
opponents:
  self: 0.9
  greedy: 0.1
seed: 23
device: cpu
threads: 1
budget:
  seconds: 4800           # which came to 77 million decisions
ppo:
  games: 4096
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.06
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.015
evaluation:
  baselines: []
