# How mzansi-4.safetensors was trained, in a checkout: casino train agents/models/v3/mzansi-4.yaml
version: 3
rules: mzansi:players=4
start_from: agents/models/v2/mzansi.safetensors
seed: 31
device: cpu
threads: 1
budget:
  decisions: 6e6
ppo:
  games: 2048
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.08
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.02
evaluation:
  baselines: []
