# The first value of each list is tried first. `qlsearch spaces images` prints this file.
description: The default for images and sensor windows without a model. Compact CNNs and dense nets.

backbones:
  cnn:
    width: [16, 8, 32, 24] # of the first stage; each further stage doubles it
    stride: [2, 1] # of the first layer
    stages: [2, 1, 3]
    layers: [1, 2] # in a stage
    separable: [false, true]
    hidden: [0, 64]
  dense:
    width: [64, 32, 128, 256]
    depth: [1, 2]

exits:
  count: [0, 1, 2]
  placement: [0.3, 0.5, 0.7] # the share of the backbone's FLOPs before the exit
  head_depth: [0, 1]
  head_grid: [4, 2] # the features are averaged down to this many cells a side
  training: [frozen, joint]
  scouts: 2 # at most this many small nets may answer before the main one

compression:
  precisions: [int8, float32, dynamic, float16]
  keep: [1.0, 0.75] # the share of channels that structured pruning leaves

training:
  examples: 100000 # seen in a network's first round; each further round doubles it
  most_flops: 1e11 # shortens the first round of a costly network
  rounds: 6
  learning_rate: 0.008
  augmentation: [auto, none, shift, shift_flip] # auto: none with plenty of rows, else shift
