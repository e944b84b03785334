# How often each class sounds in each clip. The counts guide self-training.
base: common.yaml
data: {labels: counts}
