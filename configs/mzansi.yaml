# South African khaCno: 40 cards, hands of ten, and stealing from piles.
# Keys that are left out have their defaults, which docs/configs.md lists.
version: 3

rules:
  preset: mzansi
  players: 2              # with 4, opposite seats are partners
seed: 0
device: auto              # a GPU where that should be the faster
budget:
  seconds: 60             # more time makes a stronger player; or decisions: 2e7

opponents:                # shares of the games; add others, such as greedy: 0.1
  self: 1

evaluation:
  baselines: [random, greedy, pretrained]
  times: 20
