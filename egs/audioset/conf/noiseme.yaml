# The default system on Noiseme's classes.
base: ../../template/conf/method.yaml
prepare: {classes: noiseme}
data: {dev: null, held_out: 0.02, skip_bad_clips: true}
training: {steps: 20000}
