# What the other configs share. Alone, it is the default system on timed labels.
base: ../../template/conf/method.yaml
training: {cut_frames: 500}  # 10 s
