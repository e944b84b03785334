# Connectionist temporal localization: the order of the boundaries, with no times.
base: timed.yaml
data: {labels: sequence}
loss: {ctl: 1}
