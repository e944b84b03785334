# The paper's system cut down for a CPU, to compare ImageNet weights with none, and pseudo-labels with none.
base: paper_crnn.yaml
data: {train: [train_weak]}
features: {hop: 1368, bands: 64}  # 160 frames of half the bands: a quarter of the work
network: {backbone: resnet18.a1_in1k}
training: {steps: 400, epochs: null, batch_clips: 12, validations: 2, warm_up: 0.05, final_factor: 0}
models:
  - name: resnet18_tagger
    data: &all {train: [train_weak, train_unlabelled]}
    network: {output: tagger, layers: 0}
  - {name: resnet18_scratch, network: {pretrained: false}}
  - {name: resnet18_imagenet}
  - name: resnet18_imagenet_pseudo
    data: *all
    pseudo_labels: {tagger: resnet18_tagger, thresholds: [0.8, 0.4, 0.2]}
