# What you want done, most important first. `eeebot ask` adds to this list. For example:
#
#   - text: Give scripts/disk_usage.py a --json flag
#     check: python scripts/disk_usage.py --json . | python -m json.tool
priorities:
