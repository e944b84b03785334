# What the other configs share. Alone, it is the default system on timed labels.
base: ../../template/conf/method.yaml
network: {time_strides: [2, 1, 2, 1], time_kernels: [3, 3, 3, 1], cells: 64}  # a little larger than the default
training: {cut_frames: 500}  # 10 s
