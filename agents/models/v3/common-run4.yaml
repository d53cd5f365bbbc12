# Run 4 of 5, in a checkout: casino train agents/models/v3/common-run4.yaml
version: 3
rules: common
start_from: runs/common-run3
opponents:
  self: 0.6
  pretrained:version=2,temperature=3: 0.35
  greedy: 0.05
seed: 75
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
