# eeebot reads this file from the main branch, so commit a change for it to count.
charter: Small, tested scripts for looking after this host, using only Python's standard library.
vectors:
  - Self-improvement of the agent system
  - Operator interface and process transparency
surface: [scripts/, surfaces/, tests/, memory/, docs/, skills/]
gate:
  proof: required
  core_tests: [tests/test_smoke.py]
initiative: {sources: [mutants, objectives, checks, warnings, flaky], per_day: 3}
