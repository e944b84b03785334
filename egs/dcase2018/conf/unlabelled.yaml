# The default system, self-trained on the unlabelled set too.
base: default.yaml
data: {train: [train_weak, train_unlabelled]}
training: {steps: 2750}  # labelling more clips takes the time of the other 250
