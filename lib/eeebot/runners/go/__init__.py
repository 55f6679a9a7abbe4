"""Go, tested by `go test`."""
