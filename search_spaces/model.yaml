# The first value of each list is tried first. `qlsearch spaces model` prints this file.
description: The default with --model. Scouts and students distilled from your model, pruning, and exits in it.

backbones:
  model:
    keep: [0.5, 0.75] # the share of your model's channels that structured pruning leaves
  cnn: # students, which also serve as scouts
    width: [16, 8, 32, 24]
    stride: [2, 1]
    stages: [2, 1, 3]
    layers: [1, 2]
    separable: [false, true]
    hidden: [0, 64]
  dense:
    width: [64, 32, 128, 256]
    depth: [1, 2]

exits:
  count: [0, 1, 2]
  placement: [0.3, 0.15, 0.5, 0.7] # the share of the backbone's FLOPs before the exit
  head_depth: [1, 0]
  head_layer: [dense, conv]
  head_width: [64, 32]
  training: frozen # or joint, which fine-tunes the backbone with its heads
  scouts: 2 # at most this many small nets may answer before the main one
  temperature: true

compression:
  precisions: [int8, float32, dynamic, float16]
  per_stage: true
  quantization_aware: false
  sparsity: [] # such as [0.5, 0.8]: a smaller download, and no faster
  clusters: [] # such as [16]: likewise

training:
  examples: 100000 # seen in a network's first round; each further round doubles it
  most_flops: 2e11 # shortens the first round of a costly network
  rounds: 6
  learning_rate: 0.008
  augmentation: auto # by the kind and amount of data; or any of none, shift, shift_flip and scans
  distillation: true
