# Danish Kasino: no building; an ace takes 14, the 2 of spades 15, the 10 of diamonds 16.
# Keys that are left out have their defaults, which docs/configs.md lists.
version: 3

rules:
  preset: danish
  players: 2              # 3 or 4 too
seed: 0
device: auto              # a GPU where that should be the faster
budget:
  seconds: 60             # more time makes a stronger player; or decisions: 2e7

opponents:                # shares of the games; add others, such as greedy: 0.1
  self: 1

evaluation:
  baselines: [random, greedy, pretrained]
  times: 20
