# Casino with 10 cards, which is small enough to solve: docs/exact.md.
# Keys that are left out have their defaults, which docs/configs.md lists.
version: 3

rules: mini10
seed: 0
budget:
  seconds: 40

evaluation:
  baselines: [random, greedy]
  times: 4                # each point also has the exact exploitability, which takes seconds

mmd:                      # read under --set algorithm=mmd: a small deck needs more mixing
  entropy: 0.2
  final_entropy: 0.08
  least_chance: 0
  magnet: 0.1
  gae_lambda: 0.7
