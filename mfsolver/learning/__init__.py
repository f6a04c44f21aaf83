"""What all learned methods share: devices, checkpoints and the training loop."""
