"""Each feature small and large, through Python, the CLI and HTTP. See docs/benchmarks/scale.md."""
