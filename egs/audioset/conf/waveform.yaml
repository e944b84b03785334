# Convolutions on samples, recurrent layers and max pooling (Wang 2017, section 4.3).
# The thesis gives no sizes, so these are SN-R's.
base: default.yaml
features: {kind: waveform}
network: {normalise: none, encoder: sn_r, layers: 3, cells: 100, local_branch: false, pooling: max}
augmentation: {stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0}
training: {learning_rate: 1e-3}
