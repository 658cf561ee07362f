"""Speed, memory and quality studies: `python -m benchmarks --help`."""
