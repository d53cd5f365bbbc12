# US and UK Casino on a GPU, with about 16 cores to step the games.
# Keys that are left out have their defaults, which docs/configs.md lists.
version: 3

rules: classic
device: cuda              # under torchrun, one GPU for each rank
stepping_threads: null    # all of the rank's cores but one
budget:
  seconds: 600

network:
  widths: [384, 128, 64]

ppo:
  games: 57344            # of all ranks together: multiply it and minibatch by their number
  minibatch: 16384
  matrix_rate: 3.5
  weight_decay: 0.02
  entropy: 0.15
  final_entropy: 0.03

evaluation:
  baselines: [greedy, pretrained]
  decks: 1000

checkpoint_seconds: 120
