# A strong player in under a minute on two cores: casino train quick
# Change any key without editing this file, as in --set ppo.games=256 --set rules=danish
version: 3

algorithm: ppo            # or dmc, mmd, nfsp, psro, or your own: my.py:Mine
rules: classic            # a preset, a rule file, or options: {preset: classic, players: 3}
seed: 0
device: auto              # a GPU where that should be the faster; or cpu, cuda, cuda:1
budget:
  seconds: 48             # or decisions: 3e6, which repeats exactly on one machine

opponents:                # shares of the games; any agent spec works, such as runs/quick: 0.2
  self: 1

# The usual keys of the network and the algorithm. docs/algorithms.md lists all, with their defaults.
# network:
#   widths: [128, 64, 64] # the layers that score each legal action's afterstate
ppo:
  minibatch: 2048         # enough for up to 8 threads to share
  learning_rate: 3e-3     # falls in a line to final_learning_rate as the budget is spent
  # games: 1024           # played side by side
  # steps: 8              # decisions in each game between updates
  # entropy: 0.2          # the entropy bonus, in points, which falls to final_entropy
  # gae_lambda: 0.4

evaluation:
  baselines: [random, greedy, pretrained]
  times: 10               # points on the margin curves
  decks: 100              # for each of them
  final_decks: 1000       # for the result that is printed

checkpoint_seconds: 30
snapshot_every: null      # a number of decisions keeps a model in snapshots/ that often
