# Casino with 8 cards, which is small enough to solve: docs/exact.md.
# Keys that are left out have their defaults, which docs/configs.md lists.
version: 3

rules: mini8
seed: 0
budget:
  seconds: 20

evaluation:
  baselines: [random, greedy]
  times: 10               # each point also has the exact exploitability

mmd:                      # read under --set algorithm=mmd: a small deck needs more mixing
  entropy: 0.3
  final_entropy: 0.06
  least_chance: 0
  magnet: 0.3
  magnet_rate: 0.02
  gae_lambda: 0.7
