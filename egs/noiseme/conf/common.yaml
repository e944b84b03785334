# What the other configs share. Alone, it is the default system on timed labels.
network: {time_strides: [2, 1, 2, 1], cells: 64}  # a little larger than the default
training:
  steps: 3000
  cut_frames: 500  # 10 s
