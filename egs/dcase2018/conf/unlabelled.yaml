# The default system, then a second pass in which it learns from the unlabelled set too.
base: default.yaml
data: {train: [train_weak, train_unlabelled]}
training: {steps: 10000}  # 5000 for each pass
