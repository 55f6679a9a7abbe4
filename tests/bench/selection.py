"""The share of tests that a fault selects, and whether its line is shown. It is `make faults`."""

from projects.selection import main

if __name__ == "__main__":
    main()
