# Pooling between noisy-or and max (thesis 4.2.3).
base: default.yaml
data: {labels: tags}
network: {pooling: p_norm, p_norm: 2}
models: []
