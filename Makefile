# make run [PHOTOS=folder]   set up, then serve until Ctrl-C
# make test                  set up, then run every test
# make lint                  style, types and import rules
# make bench SUITES=folder   time Resight beside COLMAP
# make audit                 look up known flaws in the locked dependencies (needs the network)
# make lock                  renew requirements.lock after a change of dependencies

# onnxruntime has no build for a later Python. uv finds this one, or else downloads it.
PYTHON ?= $(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
UV := .uv/bin/uv
NODE_MODULES := node_modules/.package-lock.json
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(VENV)
LOCKED := --require-hashes --constraints requirements.lock --requirements pyproject.toml --extra demo

override PHOTOS := $(value PHOTOS)
export PHOTOS

.PHONY: run test lint bench audit lock

# Make passes SIGTERM on to a recipe, but on SIGINT it only deletes the recipe's target.
# So the service runs as a file's recipe, and is stopped when that file, or make itself, is gone.
RUNNING := $(VENV)/running.$(shell echo $$PPID)

run: $(RUNNING)

$(RUNNING): $(VENV)/installed FORCE
	@touch $@; \
	(trap '' INT TERM; while [ -e $@ ] && kill -0 $$$$ && kill -0 $$PPID; do sleep 0.5; done; \
	 rm -f $@; kill $$$$) >/dev/null 2>&1 & \
	exec $(BIN)/resight up $${PHOTOS:+-- "$$PHOTOS"}

FORCE:

test: $(VENV)/installed-dev $(NODE_MODULES)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(VENV)/installed-dev $(NODE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

bench: $(VENV)/installed-dev
	$(INSTALL) $(LOCKED) --group bench
	$(BIN)/python -m benchmarks.side_by_side "$(or $(SUITES),$(error Name the suites' folder: make bench SUITES=folder))"

audit: | $(UV)
	$(UV) tool run --quiet pip-audit --requirement requirements.lock --disable-pip --strict
	npm audit

lock: $(VENV)/pyvenv.cfg
	$(UV) pip compile --quiet --python $(VENV) pyproject.toml --all-extras --group dev --group bench --universal --upgrade \
		--generate-hashes --no-header --no-annotate --output-file requirements.lock

$(UV):
	python3 -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv==0.14.1

$(VENV)/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(VENV)

$(VENV)/installed: pyproject.toml requirements.lock $(VENV)/pyvenv.cfg
	$(INSTALL) $(LOCKED)
	$(INSTALL) --no-deps --editable .
	@$(BIN)/python -m compileall -q services shared infra
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) $(LOCKED) --group dev
	@touch $@

$(NODE_MODULES): package.json package-lock.json
	npm ci --silent
