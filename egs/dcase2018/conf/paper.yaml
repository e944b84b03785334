# The whole system of Wang et al. (2018). It needs a GPU. --set network.pretrained=false trains from scratch.
base: paper_crnn.yaml
data: {train: [train_weak, train_unlabelled]}
models:
  # The tagger: five CNNs with a softmax, each selected on its own fifth of the weak labels.
  - name: resnet50_fold1
    data: {train: [train_weak], fold: 1}
    network: &tagger {output: tagger, layers: 0}
  - {name: resnet50_fold2, data: {train: [train_weak], fold: 2}, network: *tagger}
  - {name: resnet50_fold3, data: {train: [train_weak], fold: 3}, network: *tagger}
  - {name: resnet50_fold4, data: {train: [train_weak], fold: 4}, network: *tagger}
  - {name: resnet50_fold5, data: {train: [train_weak], fold: 5}, network: *tagger}
  - name: tagger_fusion
    network: *tagger
    fusion: {members: {resnet50_fold1: 1, resnet50_fold2: 1, resnet50_fold3: 1, resnet50_fold4: 1, resnet50_fold5: 1}}

  # 160 frames, on each training set of Table 1: the weak labels (a), and more and more pseudo-labels (b to f).
  - {name: resnet50_160_a, data: {train: [train_weak]}}
  - {name: resnet50_160_b, pseudo_labels: &b {tagger: tagger_fusion, thresholds: [0.99, 0.47, 0.28]}}
  - {name: resnet50_160_c, pseudo_labels: &c {tagger: tagger_fusion, thresholds: [0.95, 0.45, 0.26]}}
  - {name: resnet50_160_d, pseudo_labels: &d {tagger: tagger_fusion, thresholds: [0.9, 0.43, 0.23]}}
  - {name: resnet50_160_e, pseudo_labels: &e {tagger: tagger_fusion, thresholds: [0.85, 0.42, 0.22]}}
  - {name: resnet50_160_f, pseudo_labels: &f {tagger: tagger_fusion, thresholds: [0.8, 0.4, 0.2]}}
  - {name: xception_160_a, data: {train: [train_weak]}, network: &xception {backbone: legacy_xception}}
  - {name: xception_160_b, pseudo_labels: *b, network: *xception}
  - {name: xception_160_c, pseudo_labels: *c, network: *xception}
  - {name: xception_160_d, pseudo_labels: *d, network: *xception}
  - {name: xception_160_e, pseudo_labels: *e, network: *xception}
  - {name: xception_160_f, pseudo_labels: *f, network: *xception}

  # 120 frames, and the fusions of Table 2. The paper does not say which training set or weights its fusions used.
  - {name: resnet50_120_d, pseudo_labels: *d, features: &slower {hop: 914}}
  - {name: xception_120_d, pseudo_labels: *d, features: *slower, network: *xception}
  - {name: fusion_120, features: *slower, fusion: {members: {resnet50_120_d: 1, xception_120_d: 1}}}
  - {name: fusion_160, fusion: {members: {resnet50_160_d: 1, xception_160_d: 1}}}
