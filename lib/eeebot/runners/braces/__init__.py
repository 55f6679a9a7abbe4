"""What the languages with curly braces share: reading source, and comparing tests."""
