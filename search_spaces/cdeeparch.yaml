# Each convolution gets the most feature maps that its share of `flops` allows. `qlsearch plan` lists them.
description: cDeepArch's three-convolution net, with its three enhancements and context decomposition.

backbones:
  cdeeparch:
    flops: [1e7, 5e7, 1e8] # for each network; a FLOP --budget bounds the longest path through them all
    alpha: 0.8 # the convolutions' share of that
    kernel1: [5, 3]
    kernel2: [5, 3]
    kernel3: [5, 3]
    separation: [1, none, 2, 3, 12, 13, 23, 123] # the layers that become two with smaller kernels
    late_pooling: [true, false] # no pooling after the first layer
    activations: [mixed, relu, elu] # mixed: ELU, ELU, ReLU

routing: [false, true] # true: a context model picks one specialist. Ignored for data without contexts.

exits:
  count: [0, 1]
  scouts: 0

compression:
  precisions: [int8, float32]

training:
  examples: 50000
  most_flops: 5e11
  optimizer: adamw # nearer to the paper; muon learns faster
  learning_rate: 0.003
  augmentation: [shift_flip, scans]
