# CTC over sentencepiece units, scored by word error rate.
base: default.yaml
prepare: {units: pieces, pieces: 500}
network: {output: tokens, layers: 2, cells: 128}
decoding: {method: beam}
models: []
