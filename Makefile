PYTHON ?= python3
VENV ?= .venv
# Where a Linux machine with no NVIDIA card gets torch without CUDA. Empty for the usual build.
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := $(VENV)/bin
UV_INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
LEFT_OUT ?= kafka or models or slow or long
FLOOR := $(shell sed -n 's/.*"transformers>=\([0-9.]*\).*/transformers==\1/p' pyproject.toml)

# uv compiles nothing, so without this every run would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

# pip is far slower, but it knows the index and the certificates of pip.conf.
install = $(UV_INSTALL) $(1) || $(BIN)/pip install --quiet $(1)

.PHONY: demo quick test long lint floor quick-on

demo: $(VENV)/installed-for-demo
	$(BIN)/telescope demo

quick: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 -m "not ($(LEFT_OUT))" $(TESTS)

test: $(VENV)/installed
	$(BIN)/pytest

long: $(VENV)/installed
	$(BIN)/pytest -m long

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests of the models, with the oldest transformers that pyproject.toml allows.
floor:
	$(MAKE) quick VENV=build/venv-floor PINS=$(FLOOR) LEFT_OUT=models TESTS="tests/telescope/models tests/release"

# `make quick` on another Python, in an environment of its own: make quick-on PYTHON=python3.14
quick-on:
	$(MAKE) quick VENV=build/venv-$(shell $(PYTHON) -c "import sys; print(sys.version.split()[0])")

$(VENV)/installed-for-demo: pyproject.toml | $(VENV)/prepared
	$(call install,--editable ".[demo]")
	touch $@

$(VENV)/installed: pyproject.toml | $(VENV)/prepared
	$(call install,--editable ".[dev]" $(PINS))
	touch $@ $(VENV)/installed-for-demo

$(VENV)/prepared:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv
	@if [ -n "$(CPU_TORCH_INDEX)" ] && [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		UV_HTTP_RETRIES=0 $(UV_INSTALL) --no-deps --default-index $(CPU_TORCH_INDEX) torch 2>/dev/null \
		|| echo "No CPU build of torch at $(CPU_TORCH_INDEX): taking the usual, larger build."; \
	fi
	touch $@
