# SN-F and SN-R (Wang 2017, section 3.3), taught at keyframes by the default system. It needs a GPU.
base: unlabelled.yaml
models:
  - name: teacher
  - name: sn_f
    features: &waveform {kind: waveform}
    network: {normalise: none, encoder: sn_f, layers: 3, cells: 100, output: monophonic}
    augmentation: &none {shift: false, stretch: 0, warp: 0, slide_bands: 0, filter_db: 0, gain_db: 0, addition: 0}
    self_training: &no_rounds {rounds: 0}
    distillation: &taught {teacher: teacher}
    training: &adam
      {steps: 16000, validations: 100, optimiser: adamw, schedule: plateau, learning_rate: 1e-3, warm_up: 0,
       batch_clips: 64, batch_frames: 130000, weight_decay: 0}
  - name: sn_r
    features: *waveform
    network: &sn_r {normalise: none, encoder: sn_r, layers: 3, cells: 100, output: monophonic}
    augmentation: *none
    self_training: *no_rounds
    distillation: *taught
    training: *adam
  # Section 3.5.4 proposes clipped SGD against SN-R's blur in time.
  - name: sn_r_sgd
    features: *waveform
    network: *sn_r
    augmentation: *none
    self_training: *no_rounds
    distillation: *taught
    training: {steps: 16000, optimiser: sgd, learning_rate: 0.3, clip_value: 0.01, clip_norm: null, weight_decay: 0}
