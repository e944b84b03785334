# The default network, widened for 527 classes. AudioSet has no dev set, so training clips are held out.
data: {dev: null, held_out: 0.02, skip_bad_clips: true}  # downloads from YouTube are often cut off
network: {channels: [32, 64, 128, 128], cells: 256, output_bias: -5}
training: {steps: 30000, batch_clips: 32, learning_rate: 2e-3}
