PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

HOLISTIC_PYTHON ?= 3.12
HOLISTIC := .peers/holistic/bin/python
DATA ?= $(SIGNTOK_TEST_DATA)
CLIP = $(firstword $(sort $(wildcard $(DATA)/phoenix/clips/videos/*)))
MODEL ?= signtok-demo/model

PYTEST = OMP_NUM_THREADS=1 $(1)/pytest --numprocesses 2 --dist loadfile $(TESTS)

.PHONY: demo test test-newest test-floors wheels lint bench

demo: $(READY)
	$(BIN)/signtok demo

test: $(READY)
	$(call PYTEST,$(BIN))

test-newest: RESOLUTION = highest
test-floors: RESOLUTION = lowest-direct
test-newest test-floors: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .envs/$@
	$(BIN)/uv pip install --quiet --python .envs/$@ --upgrade --resolution $(RESOLUTION) --only-binary :all: \
		--editable ".[test]"
	$(call PYTEST,.envs/$@/bin)

wheels: $(READY)
	for platform in x86_64-pc-windows-msvc aarch64-apple-darwin; do for version in 3.14 3.15; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet pyproject.toml --extra web --only-binary :all: \
			--python-platform $$platform --python-version $$version > /dev/null || exit 1; \
	done; done

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) $(HOLISTIC) $(MODEL)
	@test -d "$(DATA)" || { echo "Name the data: make bench DATA=FOLDER (see docs/development.md)"; exit 1; }
	$(BIN)/python benchmarks/tracking.py --holistic $(HOLISTIC) $(DATA)/phoenix/clips/videos/*
	$(BIN)/python benchmarks/tracking.py --holistic $(HOLISTIC) $(DATA)/how2sign/raw_videos/-f1*
	$(BIN)/python benchmarks/networks.py $(CLIP)
	SIGNTOK_FLOAT32=1 $(BIN)/python benchmarks/networks.py $(CLIP)
	$(BIN)/python benchmarks/handshape_speed.py $(DATA)/hands/lsa16
	$(BIN)/python benchmarks/interfaces.py $(MODEL) $(DATA)/how2sign/raw_videos
	$(BIN)/python benchmarks/large_arrays.py $(DATA)/phoenix/symbols.csv

signtok-demo/model: | $(READY)
	$(BIN)/signtok demo

# This release of mediapipe has no build for a newer Python.
$(HOLISTIC): | $(READY)
	$(BIN)/uv venv --quiet --clear --python $(HOLISTIC_PYTHON) .peers/holistic
	$(BIN)/uv pip install --quiet --python $@ mediapipe==0.10.21 av

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt hatchling editables
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-build-isolation --editable ".[dev]"
	touch $@
