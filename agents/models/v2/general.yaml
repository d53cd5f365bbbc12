# How general.safetensors was trained, in a checkout: casino train agents/models/v2/general.yaml
version: 2
rules: royal
rules_mix:
  classic:players=3: 2.5
  classic:players=4: 1
  classic:players=4,partnerships=true: 2.5
  common:players=3: 0.6
  common:players=4,partnerships=true: 0.6
  danish:players=3: 0.7
  danish:players=4: 0.7
  royal: 3
  royal:players=3: 0.6
  royal:players=4,partnerships=true: 0.6
  mzansi:players=4: 4
  mzansi:players=3,table_size=1,hand_size=13: 0.7
  # House rules, so that no option is new to it
  classic:face_capture=one_or_three,last_hand_sweeps=false,sweeps_cancel=true: 1
  classic:stealing=true,must_capture=card,last_capture_points=1,hand_size=6: 0.6
  common:face_capture=all,sweep_points=0: 0.6
  danish:building=true,casinos=either,build_duty=tend,sweep_points=2: 0.6
  danish:last_capture_points=1: 0.5
  mzansi:pile_top=played,join_opponent=true: 0.8
  mzansi:players=4,partnerships=false,build_duty=no_trail: 0.4
  classic:sums=false,building=false: 0.2
  # The presets whose own models start from this one
  common: 1.5
  danish: 1.5
  mzansi: 3
seed: 15
device: cpu
threads: 1
budget:
  decisions: 26e6
network:
  widths: [256, 128, 64]
ppo:
  games: 4096
  steps: 6
  matrix_rate: 3.5
  entropy: 0.15
  minibatch: 2048
  weight_decay: 0.02
  final_entropy: 0.03
evaluation:
  baselines: []
