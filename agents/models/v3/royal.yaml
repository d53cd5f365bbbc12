# How royal.safetensors was trained, in a checkout, after royal-run3.yaml:
# casino train agents/models/v3/royal.yaml
version: 3
rules: royal
start_from: runs/royal-run3
seed: 86
device: cpu
threads: 1
budget:
  decisions: 30e6
network:
  widths: [320, 128, 64]
  afterstates_version: 3
ppo:
  games: 1024
  steps: 32
  learning_rate: 7e-4
  matrix_rate: 3.5
  entropy: 0.045
  gae_lambda: 0.55
  minibatch: 8192
  weight_decay: 0.02
  final_entropy: 0.012
evaluation:
  baselines: []
