# How often each class sounds in each clip. The counts guide self-training.
base: timed.yaml
data: {labels: counts}
