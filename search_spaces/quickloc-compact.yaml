# The first value of each list is tried first.
description: Smaller forms of QuickLoc's CNN, with exits wherever they pay.

backbones:
  quickloc:
    filters: [8, 16, 4, 32] # of the first convolution; each further one doubles it
    depth: [3, 2]
    kernel: [2, 3]
    stride: [2, 1]
    pooling: [false, true]
    hidden: [64, 0, 128] # a dense layer before the output

exits:
  count: [0, 1, 2]
  head_depth: [0, 1]
  head_layer: [dense, conv]
  head_width: [8, 32]
  head_grid: [0, 4] # the features are averaged down to this many cells a side; 0 keeps them all

training:
  examples: 100000
  most_flops: 1e11
  learning_rate: 0.005
  augmentation: [scans, none]
