"""What the jobs do. Each module has its own fingerprint, so an edit reruns only some."""
