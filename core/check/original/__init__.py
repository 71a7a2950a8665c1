"""The original model in its own framework. Only `process` and `messages` serve the main process."""
