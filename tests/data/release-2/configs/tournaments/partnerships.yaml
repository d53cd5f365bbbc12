# Four-player khaCno. Each agent plays both seats of its side.
version: 1
agents: [random, greedy, "mcts:simulations=300"]
rules:
  preset: mzansi
  players: 4
deals: 1000
seed: 1
