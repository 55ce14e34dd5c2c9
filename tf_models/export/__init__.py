"""The SavedModel for TensorFlow Serving."""
