"""What five scenarios cost on cuegraph and on its peers. See docs/benchmarks/cost.md."""
