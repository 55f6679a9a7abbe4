# make cycle INSTANCE=DIR    one cycle; each stage and each job is a target too
# make demo                  real cycles on a scripted model; LIVE=1 uses your gateway
# make test, make lint, make soak

STAGES := demand propose dedup execute gate integrate scorecard
JOBS := local-ci survey validators verify-promotions
JOBS += reflect curate strategize action-index skill-evals archive
JOBS += publish serve channel-app
JOBS += heartbeat host-metrics host-capabilities

# Exported and never interpolated, so that a path may hold spaces, quotes and dollars.
override INSTANCE := $(value INSTANCE)
export INSTANCE

# PYTHON builds the virtual environment. An installed eeebot names its own interpreter instead.
PYTHON ?= python3
ifndef EEEBOT_RUNTIME
EEEBOT_RUNTIME := .venv/bin/python
READY := .venv/ready-run
endif
export EEEBOT_RUNTIME
# Containers often set this, and each stage would then compile the harness afresh.
unexport PYTHONDONTWRITEBYTECODE
RUN := @"$$EEEBOT_RUNTIME"

.NOTPARALLEL:
.SUFFIXES:
.PHONY: help cycle $(STAGES) $(JOBS) bench demo demo-forge faults i386 projects replay screenshots soak stored-instance quick test lint

help:
	@sed -n '1,3s/^# //p' Makefile

cycle: $(READY)
	$(RUN) bin/cycle $(STAGES)

$(STAGES) $(JOBS): $(READY)
	$(RUN) bin/$@

demo: $(READY)
	$(RUN) tests/demo.py $(if $(filter-out 0,$(LIVE)),--live)

# An issue becomes a pull request on a real Gitea. SCREENSHOT=1 renews the manual's picture.
demo-forge: $(READY)
	$(RUN) tests/demo_forge.py $(if $(SCREENSHOT),--screenshot)

# Adopts real projects in five languages, or those in ONLY, and runs cycles on each.
projects: $(READY)
	@PYTHONPATH=tests "$$EEEBOT_RUNTIME" -m projects.check $(ONLY)

# Plays the real changes in the Git bundles in HISTORIES, or those in ONLY, through the gate.
replay: $(READY)
	@PYTHONPATH=tests "$$EEEBOT_RUNTIME" -m projects.replay $(ONLY)

# Seeds faults in those projects, and checks that the gate's choice of tests catches them.
faults: $(READY)
	@PYTHONPATH=tests "$$EEEBOT_RUNTIME" -m projects.selection $(ONLY)

# Runs each module of tests/bench, or those in ONLY. One that misses its target fails.
MEASURES = $(or $(ONLY),$(basename $(notdir $(wildcard tests/bench/[a-z]*.py))))
bench: $(READY)
	@status=0; for each in $(MEASURES); do \
		echo "== $$each"; PYTHONPATH=tests "$$EEEBOT_RUNTIME" -m bench.$$each || status=1; \
	done; exit $$status

# Installs on 32-bit Debian, and runs the demo and the tests there, or those in ONLY.
i386:
	@sh tests/i386/run $(ONLY)

stored-instance: $(READY)
	@PYTHONPATH=tests "$$EEEBOT_RUNTIME" -m stored.make

QUICK := agent base git llm settings state gate/test_import_graph.py gate/test_syntax.py
CYCLES ?= 500
SEED ?= 1
soak: .venv/ready-test
	SOAK_CYCLES=$(CYCLES) SOAK_SEED=$(SEED) FULL_DISK_STRIDE=1 \
	.venv/bin/python -m pytest -q -s tests/soak tests/scenarios/test_full_disk.py

screenshots: $(READY)
	$(RUN) tests/screenshots.py

test: .venv/ready-test
	.venv/bin/python -m pytest -q -n auto --dist worksteal

quick: .venv/ready-test
	.venv/bin/python -m pytest -q -n auto --dist worksteal tests/test_*.py $(addprefix tests/,$(QUICK))

lint: .venv/ready-lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

.venv/ready-%: pyproject.toml
	@sh bin/make-venv "$(PYTHON)" $*
