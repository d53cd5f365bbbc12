# How mzansi.safetensors was trained, in a checkout, after mzansi-run2.yaml:
# casino train agents/models/v3/mzansi.yaml
version: 3
rules: mzansi
start_from: runs/mzansi-run2
seed: 76
device: cpu
threads: 1
budget:
  decisions: 20e6
ppo:
  games: 1024
  steps: 32
  learning_rate: 6e-4
  matrix_rate: 3.5
  entropy: 0.045
  gae_lambda: 0.65
  minibatch: 4096
  weight_decay: 0.02
  final_entropy: 0.01
evaluation:
  baselines: []
