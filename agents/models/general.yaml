# How general.safetensors was trained, in a checkout: casino train agents/models/general.yaml
version: 1
rules: mzansi             # for the curves only; the games are drawn from rules_mix
rules_mix:
  classic:players=3: 2
  classic:players=4: 1
  classic:players=4,partnerships=true: 2
  common: 2
  common:players=3: 0.5
  common:players=4,partnerships=true: 0.5
  danish: 2
  danish:players=3: 0.5
  danish:players=4: 0.5
  royal: 2
  royal:players=3: 0.5
  royal:players=4,partnerships=true: 0.5
  mzansi: 4
  mzansi:players=4: 3
  mzansi:players=3,table_size=1,hand_size=13: 0.7
  # House rules, so that no option is new to it
  classic:stealing=true,must_capture=card,last_capture_points=1,hand_size=6: 0.7
  danish:building=true,casinos=either,build_duty=tend,sweep_points=2: 0.5
  mzansi:players=4,partnerships=false,pile_top=played,build_duty=no_trail: 0.5
  classic:sums=false,building=false: 0.2
start_from: agents/models/classic.safetensors
seed: 2
threads: 1
budget:
  decisions: 70e6
ppo:
  games: 2048
  minibatch: 2048
  learning_rate: 3e-3
  entropy: 0.12
  final_entropy: 0.02
  gae_lambda: 0.7
evaluation:
  baselines: [greedy]
  times: 5
