PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
TOOLS ?= dev,docs,lint
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# A few tests take most of the time, so an idle worker takes over from the other's queue.
PYTEST := $(BIN)/python -m pytest -n 2 --dist worksteal

.PHONY: train test test-fast test-lowest lint docs install

train: $(VENV)/.installed
	$(BIN)/python train.py configs/quick.yaml

test: $(VENV)/.installed-dev
	$(PYTEST)

test-fast: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow"

# Without the linters, which need newer libraries than we do.
test-lowest:
	$(MAKE) test VENV=.venv-lowest CONSTRAINTS=constraints-lowest.txt TOOLS=dev,docs

# mypy must see agents/ under the name that it installs as.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	mkdir -p $(VENV)/mypy-path
	ln -sfn "$(CURDIR)/agents" $(VENV)/mypy-path/casino_agents
	MYPYPATH=$(VENV)/mypy-path $(BIN)/mypy -p casino_env -p casino_agents

docs: $(VENV)/.installed-dev
	$(BIN)/mkdocs build

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -c $(CONSTRAINTS) -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -c $(CONSTRAINTS) -e ".[$(TOOLS),pettingzoo,sb3,openspiel,ray,video,web]"
	touch $(VENV)/.installed $@
