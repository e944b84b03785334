# What the other configs share. Alone, it is the default system on timed labels.
training:
  steps: 3000
  cut_frames: 500  # 10 s
