# The default system on the 17 vehicle and warning sounds of DCASE 2017 task 4.
base: ../../template/conf/method.yaml
prepare: {classes: dcase2017}
data: {skip_bad_clips: true}
training: {steps: 20000, balance: batches}
decoding: {tune_for: segment_micro}  # the task scores 1 s segments
