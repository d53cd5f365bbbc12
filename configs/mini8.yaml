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
