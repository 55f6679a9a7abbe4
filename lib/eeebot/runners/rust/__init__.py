"""Rust, tested by `cargo test`."""
