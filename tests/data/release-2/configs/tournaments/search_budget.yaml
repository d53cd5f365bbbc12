# Does more search win more matches? Each pairing stops as soon as that is clear.
version: 1
agents:
  - {name: mcts-400, agent: "mcts:simulations=400"}
  - {name: mcts-100, agent: "mcts:simulations=100"}
  - greedy
gauntlet: true
matches: 2000               # at most
sequential:
  error_rate: 0.05          # of calling one of two equal bots stronger
  elo: 30                   # a smaller difference may be called none
seed: 1
