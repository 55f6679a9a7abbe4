"""Reads the reports that test tools of any language write."""
