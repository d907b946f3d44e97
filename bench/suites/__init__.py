"""Each module here is a suite: it lists its cases in CASES."""
