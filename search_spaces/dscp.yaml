# QuickLoc, section 9.1. Its text gives no shapes, so these are ours.
description: QuickLoc's depthwise-separable CNN, with an exit after each of its first two pairs.

backbones:
  dscp: { filters: 16, pairs: 3 } # a 3x3 convolution, then depthwise and pointwise pairs of 32, 64 and 128 maps

exits:
  fixed: # cut points count every convolution, so a pair ends at each odd one
    - { after: 3, grid: 10 }
    - { after: 5, grid: 7 }
  scouts: 0

compression:
  precisions: [int8, float32]
  per_stage: false

training:
  examples: 20000
  most_flops: 1e12
  rounds: 3
  optimizer: adamw # nearer to the paper; muon learns faster
  learning_rate: 0.002

localization:
  softness: 0
