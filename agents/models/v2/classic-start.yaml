# The first of three runs that trained classic.safetensors: casino train agents/models/v2/classic-start.yaml
version: 2
rules: classic
opponents:
  self: 0.95
  greedy: 0.05            # so that it also punishes a player who always captures
seed: 11
device: cpu
threads: 1
budget:
  decisions: 55e6
network:
  widths: [320, 128, 64]
ppo:
  games: 2048
  matrix_rate: 3.5
  entropy: 0.15
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.03
evaluation:
  baselines: []
