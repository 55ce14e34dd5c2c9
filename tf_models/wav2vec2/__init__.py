"""wav2vec2 in its three spellings, and the heads that follow it."""
