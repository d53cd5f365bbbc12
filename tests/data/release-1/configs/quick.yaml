# A first player in under a minute on two cores: python train.py configs/quick.yaml
# Change any key without editing this file, as in --set ppo.games=256 --set rules=danish
version: 1

rules: classic            # a preset, a rule file, or options: {preset: classic, players: 3}
seed: 0
device: auto              # CUDA if there is one; or cpu, cuda, cuda:1
budget:
  seconds: 40             # or decisions: 2e6, which repeats exactly on one machine

opponents:                # shares of the games; any agent spec works, such as runs/quick: 0.2
  self: 1

network:
  hidden: [128, 128]      # the trunk, on the observation
  action_hidden: [64, 64] # the layers that score each legal action

ppo:
  games: 512              # played side by side
  steps: 16               # decisions in each game between updates
  epochs: 1
  minibatch: 1024
  learning_rate: 4e-3     # falls in a line to final_learning_rate as the budget is spent
  final_learning_rate: 0
  entropy: 0.1            # the entropy bonus, which falls in the same way
  final_entropy: 0.02
  clip: 0.2
  discount: 1
  gae_lambda: 0.6
  value_weight: 0.5
  max_grad_norm: 1
  critic: view            # or all_hands: a critic that sees the hidden hands, in training only
  magnet: 0               # the weight of a KL pull towards an average of past policies

evaluation:
  baselines: [random, greedy]
  times: 10               # points on the margin curves
  decks: 200              # for each of them
  final_decks: 2000       # for the result that is printed

checkpoint_seconds: 30
snapshot_every: null      # a number of decisions keeps a model in snapshots/ that often
