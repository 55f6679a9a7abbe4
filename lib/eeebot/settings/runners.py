"""The runners. The table lies here so that `gate.without` can be checked without importing them."""

# By name, each one's module in `runners/` and its class. The first gets a tree with no tests.
RUNNERS = {
    "python": "python.runner:Python",
    "node": "node.runner:Node",
    "rust": "rust.runner:Rust",
    "go": "go.runner:Go",
}
