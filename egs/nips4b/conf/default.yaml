# What `sedkit new` chose by itself from this corpus's train and dev sets.
base: ../../template/conf/method.yaml
data:
  skip_bad_clips: true  # name damaged files and copies of dev or eval audio, and go on
features:
  sample_rate: 44100  # sounds reach 16.4 kHz, in recordings at 44100 Hz
  hop: 441  # frames of 40 ms: the median of 807 timed events lasts 91 ms
  window: 882  # 20 ms
network:
  output_bias: -4  # the mean class is in 2% of the clips
  cells: 96  # wider, for 87 classes
  layers: 0  # a brief sound needs no memory of the whole clip
  time_kernels: [3, 3, 5, 3]  # among so many classes, its phrase names it
decoding:
  method: double  # `scaled` would drop a lone note as a fragment of a phrase
  rule.gap_seconds: 0.02  # until tuned, a pause this short does not end an event
  tune_for: segment_micro  # the median class has 7 events in dev: too few to tune on its own event F1
augmentation:
  warp: 0.02  # brief notes are told apart by their pitch
  slide_bands: 0  # which this would change too
  stretch: 0.1  # and by their tempo
  addition: 0.8  # brief sounds seldom mask each other
loss:
  inherited: 0.5  # most frames of a tagged clip do not hold a brief sound
self_training:
  rounds: 0  # with no counts to go by, it would join notes that are close
scoring:
  collar: 0.05  # onsets must be good to half an event, and to 0.2 s
  segment: 0.1  # about as long as an event, and at most 1 s
