# Table 3.2 of Wang (2017): one CTC BLSTM on each kind of features, at 10 frames a second.
# First run egs/dcase2018/run.sh --config conf/sources.yaml --stop-stage 3.
features: {kind: transfer, hop: 1600}
network: {normalise: global, encoder: blstm, cells: 64, dropout: 0.2, output: tokens}
loss: {hint_frames: 2}
augmentation: {warp: 0, filter_db: 0, gain_db: 0, addition: 0}
training: {steps: 1500, validations: 4}
scoring: {training_set: true}
models:
  - {name: low_level, features: {kind: statistics}, network: {normalise: pca}}
  - {name: log_mel, features: {sources: [&mel {features: {kind: logmel}}]}}
  - name: sn_f_pool5
    features: {sources: [{model: &sn_f ../dcase2018/exp/sources/sn_f/model.safetensors, layer: pool5}]}
  - {name: sn_f_fc1, features: {sources: [&fc1 {model: *sn_f, layer: fc1}]}}
  - {name: sn_f_fc3, features: {sources: [{model: *sn_f, layer: fc3}]}}
  - name: sn_r_gru1
    features: {sources: [{model: &sn_r ../dcase2018/exp/sources/sn_r/model.safetensors, layer: gru1_bn}]}
  - {name: sn_r_gru3, features: {sources: [{model: *sn_r, layer: gru3_bn}]}}
  - name: mil_pool5
    features: {sources: [{model: &mil ../dcase2018/exp/sources/waveform_mil/model.safetensors, layer: pool5}]}
  - {name: mil_gru1, features: {sources: [{model: *mil, layer: gru1_bn}]}}
  - {name: whisper, features: {sources: [{huggingface: openai/whisper-tiny, layer: 1}]}}
  - {name: log_mel_and_sn_f_fc1, features: {sources: [*mel, *fc1]}}
