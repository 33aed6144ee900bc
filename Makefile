# Each target sets up .venv first, if it has to. Only Python 3.11+ and make are needed.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
READY := .venv/.ready
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
BENCHMARKS ?= peers calculix shapes interactive scaling reading identification lab_data steering mechanism collisions smartmesh bed against_release

.PHONY: figures lab book test lint bench notebooks

figures: $(READY)
	$(BIN)/bladderlib figures

lab: $(READY)
	$(BIN)/bladderlib lab

book: $(READY)
	"$(UV)" sync --frozen --inexact --compile-bytecode --extra test --group lint --group book
	rm -rf build/book build/doctrees
	$(BIN)/sphinx-build --quiet --fail-on-warning -c docs -d build/doctrees . build/book
	@echo "Open build/book/index.html"

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: $(READY)
	"$(UV)" sync --frozen --inexact --compile-bytecode --extra test --group lint --group bench
ifneq ($(filter calculix,$(BENCHMARKS)),)
	command -v ccx >/dev/null || { command -v apt-get >/dev/null && $(AS_ROOT) apt-get update -qq \
		&& $(AS_ROOT) apt-get install -y -qq --no-install-recommends calculix-ccx; } \
		|| echo "apt-get could not install calculix-ccx, so its benchmark will be skipped."
endif
	for name in $(BENCHMARKS); do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

notebooks: $(READY)
	$(BIN)/python scripts/refresh_notebooks.py --figures

$(READY): pyproject.toml uv.lock
	command -v "$(UV)" >/dev/null || $(PYTHON) scripts/get_uv.py
	"$(UV)" sync --frozen --inexact --compile-bytecode --extra test --group lint --python $(PYTHON)
	touch $@
