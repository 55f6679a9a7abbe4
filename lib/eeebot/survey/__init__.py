"""The daily job that finds work by measuring, with a module for each source."""
