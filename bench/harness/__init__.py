"""What the benchmark suites are made of, and the code that runs them."""
