"""Long steps in a worker process, with progress and cancel."""
