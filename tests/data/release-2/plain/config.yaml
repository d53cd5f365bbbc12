version: 2
rules:
  players: 2
  partnerships: false
  deck: 52
  hand_size: 4
  table_size: 4
  face_values: false
  ace: low
  casinos: low
  sums: true
  building: true
  must_capture: never
  build_duty: no_trail
  free_last_hand: false
  one_build: false
  raise_own: true
  join_opponent: true
  partner_builds: false
  stealing: false
  pile_top: lowest
  cards_points: 3
  cards_tie_points: 0
  spades_points: 1
  spades_needed: 0
  sweep_points: 1
  last_capture_points: 0
  target: 21
  next_dealer: left
  face_capture: one
  last_hand_sweeps: true
  sweeps_cancel: false
rules_mix: {}
episode: deal
reward: margin
seed: 0
device: cpu
precision: auto
threads: 1
stepping_threads: null
budget:
  decisions: 1024
  seconds: null
opponents:
  self: 1.0
league:
  size: 8
  decks: 100
start_from: null
shipped_version: 2
network:
  widths:
  - 4
  custom: null
  options: {}
ppo:
  games: 32
  steps: 8
  epochs: 1
  minibatch: 1024
  learning_rate: 0.002
  final_learning_rate: 0.0
  warm_up: 0.03
  matrix_rate: 5.0
  weight_decay: 0.0
  entropy: 0.2
  final_entropy: 0.05
  clip: 0.2
  discount: 1.0
  gae_lambda: 0.4
  value_weight: 1.0
  max_grad_norm: 1.0
  least_chance: 0.02
  critic: view
  magnet: 0.0
  magnet_rate: 0.02
evaluation:
  baselines:
  - random
  - greedy
  times: 1
  decks: 4
  final_decks: 4
checkpoint_seconds: 30.0
snapshot_every: null
