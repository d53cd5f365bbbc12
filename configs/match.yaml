# Plays for the match, and not for the deal: casino train match
# To train a model on for wins: casino train match --set start_from=runs/quick
version: 3

rules: classic
episode: match            # so the network sees the score, and the curves have won/NAME
reward: win               # what each deal does to the chance of winning, in points
budget:
  seconds: 48

evaluation:
  baselines: [greedy, pretrained]
  times: 10
  decks: 100              # each is two deals for margin/NAME, and two matches for won/NAME
  final_decks: 1000
