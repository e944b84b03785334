"""What run.sh calls: stages, their stamps, and the jobs inside them."""
