# QuickLoc, section 9.2. Its text gives no shapes, so these are ours.
description: QuickLoc's CNN for building and floor, with an exit after each of its first two convolutions.
target: zone

backbones:
  quickloc: { filters: 32, depth: 3, kernel: 2 }

exits:
  fixed:
    - { after: 1 }
    - { after: 2, depth: 1, layer: conv, width: 8, kernel: 2 }
  scouts: 0

compression:
  precisions: [int8, float32]
  per_stage: false

training:
  examples: 20000
  most_flops: 1e12
  rounds: 3
  optimizer: adamw # nearer to the paper; muon learns faster
  learning_rate: 0.001
