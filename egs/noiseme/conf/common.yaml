# What the other configs share.
base: ../../template/conf/method.yaml
training: {cut_frames: 500}  # 10 s
