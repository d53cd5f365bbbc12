# US and UK Casino on a GPU, with about 16 cores to step the games.
# Keys that are left out have their defaults, which docs/training.md lists.
version: 1

rules: classic
device: cuda              # under torchrun, one GPU for each rank
stepping_threads: null    # all of the rank's cores but one
budget:
  seconds: 600

network:
  hidden: [256, 256]
  action_hidden: [128, 64]

ppo:
  games: 65536            # of all ranks together: multiply it and minibatch by their number
  steps: 16
  minibatch: 32768
  learning_rate: 3e-3
  entropy: 0.2
  final_entropy: 0.03
  gae_lambda: 0.65

evaluation:
  baselines: [greedy]
  decks: 1000

checkpoint_seconds: 120
