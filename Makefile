PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# A few tests take most of the time, so an idle worker takes over from the other's queue.
PYTEST := $(BIN)/python -m pytest -n 2 --dist worksteal

.PHONY: train test test-fast lint docs install

train: $(VENV)/.installed
	$(BIN)/python train.py configs/quick.yaml

test: $(VENV)/.installed-dev
	$(PYTEST)

test-fast: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow"

# mypy must see agents/ under the name that it installs as.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	mkdir -p $(VENV)/mypy-path
	ln -sfn "$(CURDIR)/agents" $(VENV)/mypy-path/casino_agents
	MYPYPATH=$(VENV)/mypy-path $(BIN)/mypy -p casino_env -p casino_agents

# So must mkdocstrings.
docs: $(VENV)/.installed-dev
	mkdir -p build/docs
	ln -sfn "$(CURDIR)/agents" build/docs/casino_agents
	$(BIN)/mkdocs build

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev,docs,pettingzoo,sb3,openspiel,ray,video,web]"
	touch $@
