# QuickLoc, section 6. The backbone is trained first, and then each exit on its frozen features.
description: QuickLoc's exact CNN with its two exits, EEA1 and EEA2. Slow to train, and about 190 MB in float32.

backbones:
  quickloc: { filters: 32, depth: 3, kernel: 2 } # 2x2 convolutions of 32, 64 and 128 maps

exits:
  fixed:
    - { after: 1 } # EEA1: the output layer straight on the first convolution
    - { after: 2, depth: 1, layer: conv, width: 8, kernel: 2 } # EEA2
  scouts: 0

compression:
  precisions: [int8, float32]
  per_stage: false

training:
  examples: 20000 # in the first round; each further round doubles it
  most_flops: 1e12
  rounds: 3
  optimizer: adamw # nearer to the paper; muon learns faster
  learning_rate: 0.001
  augmentation: none

localization:
  places: 1024 # every surveyed point is a class, up to this many
  softness: 0
