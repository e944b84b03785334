# Which classes sound in each clip.
base: common.yaml
data: {labels: tags}
