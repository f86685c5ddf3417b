PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --disable-pip-version-check --quiet --constraint constraints.txt

.PHONY: demo test campaign mutation lint wheel-check bench soak

demo: .venv/installed
	$(BIN)/jounce demo

# The tests that run in real time take turns on one worker, and mostly wait.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# Ten thousand random sequences of faults, a quarter on each preset rig.
campaign: .venv/installed
	$(BIN)/jounce faults --campaign 2500 --seed 0 --rig emulated
	$(BIN)/jounce faults --campaign 2500 --seed 2500 --rig emulated-servo
	$(BIN)/jounce faults --campaign 2500 --seed 5000 --rig emulated-moog
	$(BIN)/jounce faults --campaign 2500 --seed 7500 --rig emulated-serial

mutation: .venv/installed-dev
	$(BIN)/python tests/mutation.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

# The wheel is built from the sdist, so a package that either one drops fails here.
wheel-check: .venv/installed-dev
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m build --outdir "$$away" . >/dev/null; \
	$(PYTHON) -m venv "$$away/.venv"; cp constraints.txt "$$away"; cd "$$away"; \
	export JOUNCE_DATA="$$away/data" JOUNCE_SOCKET="$$away/socket"; \
	$(INSTALL) jounce-*.whl; \
	$(BIN)/jounce new lab; $(BIN)/jounce check emulated-servo; \
	$(BIN)/jounce run lab/scenario.yaml --rig lab/rig.yaml --duration 2 --out ride.arrow; \
	$(BIN)/jounce replay ride.arrow

# Needs cyclictest (Debian's rt-tests), real-time priority and an otherwise idle machine.
bench: .venv/installed-dev
	$(BIN)/python benchmarks/compute.py
	$(BIN)/python benchmarks/vehicles.py
	$(BIN)/python benchmarks/roads.py
	$(BIN)/python benchmarks/real_time.py
	$(BIN)/python benchmarks/delay.py
	$(BIN)/python benchmarks/footprint.py 60

soak: .venv/installed-dev
	$(BIN)/python benchmarks/footprint.py 600

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing into .venv"
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
