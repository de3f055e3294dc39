"""What an app runs. These modules need only numpy and ai-edge-litert, and export joins them into one file."""
