# The fixed agents against each other: `casino evaluate baselines`.
# Every key but `agents` is optional, and a flag overrides the key of the same name.
version: 1
agents:                     # a spec, or `agent:` with a `name:` to show and a `sha256:` to insist on
  - random
  - greedy
  - {name: mcts-100, agent: "mcts:simulations=100"}
  - {name: mcts-1000, agent: "mcts:simulations=1000"}
rules: classic              # a preset, a rule file, or `preset:` and options on indented lines
deals: 1000                 # of each pairing, over all seatings; or `matches:`
seed: 1                     # leave it out to draw one that no bot can guess
gauntlet: false             # true plays only the first agent against the others
sequential: false           # true, or `error_rate:` and `elo:`, stops each pairing when it is clear
time_limit: 10              # seconds for a move of a user's bot
records: false              # true writes every game to games.jsonl
