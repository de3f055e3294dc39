# Each key lists the values that the search may choose; the first is tried first, and a lone value is fixed.
# To change a space, copy it (`qlsearch spaces survey > mine.yaml`) and pass `--space mine.yaml`.
description: The default for Wi-Fi and BLE surveys. Dense nets, and compact forms of QuickLoc's CNN.

backbones:
  dense:
    width: [128, 32, 8, 64, 256, 16]
    depth: [1, 2]
    bottleneck: [0, 32, 64] # a narrow linear layer before the output, which makes many places cheap
    relative: [true, false] # scales each scan to unit length, which takes out a phone's own gain
    power: 3 # favours the strong signals; against 2, that pays on other phones, which calibration can't show
  quickloc:
    filters: [8, 16]
    depth: [2, 1]
    kernel: [2, 3]
    stride: 2
    hidden: 64

exits:
  count: [0, 1]
  placement: [0.5, 0.8] # the share of the backbone's FLOPs before the exit
  head_depth: [0, 1]
  head_width: 32
  scouts: 2 # at most this many small nets may answer before the main one
  methods: [margin, least_confidence, ratio, entropy]
  thresholds: [0, 1] # the lowest and highest uncertainty that an exit may accept

compression:
  precisions: [int8, dynamic, float32, float16]

training:
  examples: 200000 # seen in a network's first round; each further round doubles it
  most_flops: 3e10 # shortens the first round of a costly network
  rounds: 5
  learning_rate: [0.012, 0.005]
  augmentation: scans # scans between nearby points, lost and stray APs, another gain and slope, noise

localization:
  # At most this many of the surveyed points become classes; 64 is for the fast end of the front. Sizes in between
  # would look free on calibration, whose held-out points are holes in the map, and then lose on the whole map.
  places: [1024, 64]
  softness: [1.0, 0.5, 2.0] # the width of the soft labels, in spacings between places
