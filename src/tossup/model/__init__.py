"""The statistical model: frames and arrays in, arrays out. docs/method.md has the equations."""
