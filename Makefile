# Each target sets up all that it needs: uv, the Python that .python-version names, and .venv.
BIN := .venv/bin
UV := $(or $(shell cd / && uv --version >/dev/null 2>&1 && command -v uv),build/uv/bin/uv)
WANTED_PYTHON := $(shell cat .python-version)
HAS_WANTED_PYTHON := $(findstring Python $(WANTED_PYTHON).,$(shell $(BIN)/python -V 2>/dev/null))

# Tests start Python hundreds of times, and each start would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

# `make test` runs the quick tests. `make test TESTS=all` needs root and .ci/packages.txt.
TESTS ?= quick
EXTRAS.demo := admin
EXTRAS.quick := admin,dev,mqtt,osdp
EXTRAS.all := $(EXTRAS.quick),door
SELECT.quick := -m "not slow and not real_hands"

.PHONY: demo test lint bench install lock wrong-python

demo: .venv/has-demo
	$(BIN)/kiosk-admin demo $(ARGS)

test: .venv/has-$(TESTS)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(SELECT.$(TESTS)) $(ARGS)

lint: .venv/has-$(TESTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-quick
	PYTHONPATH=tools $(BIN)/python -m benchmarks.compare $(ARGS)

# Puts both commands on the user's path, apart from this checkout. FROM may be a wheel or a git URL.
FROM ?= .
install: | $(UV)
	$(UV) tool install --force --reinstall-package hand-kiosk --python $(WANTED_PYTHON) \
		--constraints requirements.lock "hand-kiosk[admin] @ $(FROM)"

# Pins every library at its latest release. uv's own lock would record the index's address.
lock: | $(UV)
	$(UV) pip compile pyproject.toml --quiet --upgrade --all-extras --universal --python-version 3.13 \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.lock

# From /, because pyenv's python3 refuses to run beside a .python-version that it lacks.
build/uv/bin/uv:
	cd / && python3 -m venv --clear "$(CURDIR)/build/uv"
	build/uv/bin/pip install --quiet uv

.venv/pyvenv.cfg: $(if $(HAS_WANTED_PYTHON),,wrong-python) | $(UV)
	$(UV) venv --quiet --clear --python $(WANTED_PYTHON) .venv

.venv/has-%: pyproject.toml requirements.lock .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode --constraints requirements.lock \
		--editable ".[$(EXTRAS.$*)]"
	$(if $(filter demo,$*),,$(UV) pip install --quiet --python .venv --no-deps --group camera-tests)
	touch $@
