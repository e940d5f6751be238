PYTHON ?= python3
VENV ?= .venv
DIST ?= dist
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-all test-spark35 long lint peers extras bench dist docs setup clean

demo: $(VENV)/.installed
	$(BIN)/corpusmill demo
	@echo "To have corpusmill on your PATH: . $(VENV)/bin/activate"

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m 'not (spark or data or slow or long)' $(ARGS)

test-all: setup
	$(BIN)/pytest $(ARGS)

# Only Spark is swapped: its package goes in front of the one in the environment.
test-spark35: setup $(VENV)/spark-3.5
	PYTHONPATH=$(abspath $(VENV))/spark-3.5 $(BIN)/pytest --spark $(or $(ARGS),-m 'not (data or long)')

$(VENV)/spark-3.5:
	$(BIN)/pip install --quiet --target $@ 'pyspark==3.5.*' setuptools

# KenLM, for the tests and benchmarks that compare with it. It needs g++, CMake and Boost.
peers: setup $(BIN)/lmplz

extras: setup
	$(BIN)/pip install --quiet --editable '.[embed,nnlm]' torch==2.13.0

$(BIN)/lmplz:
	$(BIN)/pip download --quiet --no-deps --no-binary kenlm --dest $(VENV)/kenlm kenlm==0.3.0
	tar -xf $(VENV)/kenlm/*.tar.gz -C $(VENV)/kenlm --strip-components 1
	$(BIN)/pip install --quiet $(VENV)/kenlm/*.tar.gz
	cmake -S $(VENV)/kenlm -B $(VENV)/kenlm/build -DCMAKE_BUILD_TYPE=Release --log-level=ERROR -Wno-dev
	cmake --build $(VENV)/kenlm/build --target lmplz --parallel 2 -- --quiet
	cp $(VENV)/kenlm/build/bin/lmplz $@

# SeaweedFS, the S3 server of some long tests, which skip without it.
$(BIN)/weed:
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/seaweedfs --channel conda-forge seaweedfs=4.18
	ln -s ../seaweedfs/bin/weed $@

long: setup $(if $(shell command -v micromamba),$(BIN)/weed)
	$(BIN)/pytest -m long $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export CORPUSMILL_DATA ?= ../shared/data
bench: peers
	$(BIN)/corpusmill prepare
	$(BIN)/python -m benchmarks $(ARGS)

# Every dependency at the version installed here, except Spark, which the cluster brings.
dist: $(VENV)/.installed
	rm -rf $(DIST)/env && mkdir -p $(DIST)/env
	$(BIN)/pip freeze --exclude-editable > $(DIST)/versions.txt
	$(BIN)/pip install --quiet --target $(DIST)/env/packages --constraint $(DIST)/versions.txt .$(EXTRAS)
	rm -rf $(DIST)/env/packages/pyspark* $(DIST)/env/packages/py4j* $(DIST)/env/packages/bin
	cp conf/python-from-archive $(DIST)/env/python
	$(BIN)/python -c 'import sys; print(*sys.version_info[:2], sep=".")' > $(DIST)/env/python-version
	tar -C $(DIST)/env -cf - . | gzip -1 > $(DIST)/corpusmill-env.tar.gz
	rm -rf $(DIST)/env

docs: setup
	$(BIN)/python -m tests.support.reference_pages

setup: $(VENV)/.installed-dev

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	$(BIN)/corpusmill prepare
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf $(VENV) corpusmill-demo build dist
