# Max pooling from scratch.
base: default.yaml
data: {labels: tags}
network: {pooling: max, dropout: 0.3}
training: {steps: 4500}
models: []
