# Which classes sound in each clip.
base: timed.yaml
data: {labels: tags}
