"""The measuring code of the host and of ssh boards. It needs only numpy and ai-edge-litert, and travels as one file."""
