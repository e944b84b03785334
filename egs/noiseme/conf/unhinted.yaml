# CTC with no hint of where its tokens lie (thesis 3.2).
base: common.yaml
models:
  - name: framewise
    network: {output: monophonic}
  - name: unhinted
    network: {output: tokens}
    training: {start_from: framewise}
