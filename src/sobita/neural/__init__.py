"""The neural engine: checkpoints, the int8 network, search, and retrieval mixing with its gate."""
