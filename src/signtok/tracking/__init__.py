"""Body, hands and face, on MediaPipe's networks."""
