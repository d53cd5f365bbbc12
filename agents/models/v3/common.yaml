# How common.safetensors was trained, in a checkout, after common-run4.yaml:
# casino train agents/models/v3/common.yaml
version: 3
rules: common
start_from: runs/common-run4
opponents:
  self: 0.6
  pretrained:version=2,temperature=3: 0.35
  greedy: 0.05
seed: 85
device: cpu
threads: 1
budget:
  decisions: 50e6
ppo:
  games: 1024
  steps: 32
  learning_rate: 6e-4
  matrix_rate: 3.5
  entropy: 0.04
  gae_lambda: 0.55
  minibatch: 8192
  weight_decay: 0.02
  final_entropy: 0.01
evaluation:
  baselines: []
