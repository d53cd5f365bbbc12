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
