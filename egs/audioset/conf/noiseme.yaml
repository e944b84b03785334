# The default system on Noiseme's classes.
prepare: {classes: noiseme}
data: {dev: null, held_out: 0.02, skip_bad_clips: true}
self_training: {rounds: 5}
training: {steps: 20000}
