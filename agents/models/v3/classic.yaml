# How classic.safetensors was trained, in a checkout, after classic-run3.yaml:
# casino train agents/models/v3/classic.yaml
version: 3
rules: classic
start_from: runs/classic-run3
opponents:
  self: 0.9
  greedy: 0.1
seed: 74
device: cpu
threads: 1
budget:
  seconds: 3300
network:
  widths: [320, 128, 64]
  afterstates_version: 3
ppo:
  games: 1024
  steps: 32
  learning_rate: 8e-4
  matrix_rate: 3.5
  entropy: 0.05
  gae_lambda: 0.55
  minibatch: 8192
  weight_decay: 0.02
  final_entropy: 0.012
evaluation:
  baselines: []
