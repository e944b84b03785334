# CTC over sentencepiece units, scored by word error rate.
base: default.yaml
prepare: {units: pieces, pieces: 500}
network: {output: tokens, time_strides: [2, 2, 1, 1], layers: 2, cells: 128}
training: {learning_rate: 3e-3}
decoding: {method: beam}
scoring: {training_set: false}
models: []
