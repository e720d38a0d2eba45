# `make demo` and `make test` are the README's two commands.
BIN := .venv/bin
# Unlike pip, uv compiles no bytecode unless it is told to.
export UV_COMPILE_BYTECODE ?= 1

.PHONY: demo test test-fast wheel-test install lint format docs

demo:
	python3 -m venv .venv && $(BIN)/pip install -q -e . && $(BIN)/mate demo

test: install
	$(BIN)/pytest

test-fast:
	$(BIN)/pytest -m "not slow"

wheel-test: $(BIN)/uv
	.ci/wheel

install: $(BIN)/uv
	$(BIN)/uv pip install -q --python .venv -e ".[g1,groot,lerobot,ray,teleop,usd,walker,warp,docs,dev]"

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd mate_web/static && npm install --ignore-scripts --no-audit --no-fund && npx biome ci .

format:
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(BIN)/mkdocs
	$(BIN)/mkdocs build

# It installs PyTorch and the rest several times faster than pip.
$(BIN)/uv:
	python3 -m venv .venv && $(BIN)/pip install -q uv

$(BIN)/mkdocs:
	python3 -m venv .venv && $(BIN)/pip install -q -e ".[docs]"
