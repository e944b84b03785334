# Sources of transfer features, sized for a CPU. egs/noiseme/conf/transfer.yaml compares their layers.
data: {train: [train_weak, train_unlabelled], labels: tags}
training: {steps: 600, validations: 3, learning_rate: 2e-3}
models:
  - name: teacher
    training: {steps: 1500, learning_rate: 4e-3}
  - name: sn_f
    features: &waveform {kind: waveform}
    network: {normalise: none, encoder: sn_f, layers: 3, cells: 100, output: monophonic}
    augmentation: &none {shift: false, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0}
    distillation: &taught {teacher: teacher, first_seconds: 0.25, every_seconds: 0.5}  # ten times the thesis's
  - name: sn_r
    features: *waveform
    network: {normalise: none, encoder: sn_r, layers: 3, cells: 100, output: monophonic}
    augmentation: *none
    distillation: *taught
  - name: waveform_mil  # section 4.3 of the thesis
    data: {train: [train_weak]}
    features: *waveform
    # In so few steps it learns only with the local branch, and one recurrent layer.
    network: {normalise: none, encoder: sn_r, layers: 1, cells: 100, pooling: max}
    augmentation: *none
