# The default system on timed labels. Its network is larger, and takes half as long again to train.
base: common.yaml
network: {time_strides: [2, 1, 2, 1], time_kernels: [3, 3, 3, 1], cells: 64}
