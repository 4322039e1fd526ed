PREFIX ?= $(HOME)/.local
PYTHON = $$(scripts/environment test)/bin/python
PYTEST = $(PYTHON) -m pytest -q -p no:cacheprovider
# Tests often wait, so three workers suit even two cores. Each starts servers of its own, so a file's
# tests stay together.
IN_PARALLEL = --numprocesses 3 --dist loadfile
# The libraries are not instrumented, so their own locks are invisible to ThreadSanitizer.
TSAN_OPTIONS = halt_on_error=1 ignore_noninstrumented_modules=1 report_thread_leaks=0
THREAD_TESTS = $(addprefix tests/e2e/test_,connector_contract.py copy.py shards.py verify.py)

.PHONY: all demo test test-all lint format bench sweep package install clean
.NOTPARALLEL:

all:
	@scripts/build release forage

demo: all
	@examples/demo/run

test:
	@scripts/build release forage unit_tests test_tools
	$(PYTEST) $(IN_PARALLEL) -m "not slow"

test-all: test
	FORAGE_FUZZ_ROUNDS=20000 $(PYTEST) tests/e2e/test_units.py
	$(PYTEST) -m slow
	for version in 5.7 8.0 9 mariadb; do \
	  MYSQL_VERSION=$$version $(PYTEST) -m every_server || exit; \
	done
	@scripts/build sanitize forage unit_tests test_tools
	FORAGE=build/sanitize/forage $(PYTEST) -m "not slow and not release_only"
	@scripts/build threads forage test_tools
	FORAGE=build/threads/forage TSAN_OPTIONS="$(TSAN_OPTIONS)" $(PYTEST) -m "not slow and not release_only" $(THREAD_TESTS)

lint:
	@scripts/lint

format:
	@scripts/lint --format

bench:
	@scripts/build release forage drain bare_consumer
	PYTHONPATH=scripts $(PYTHON) bench/run.py $(BENCH)

sweep:
	@scripts/build release forage drain bare_consumer
	PYTHONPATH=scripts:bench $(PYTHON) -m sweep $(SWEEP)

package: all
	@$$(scripts/environment package)/bin/python packaging/package.py

install: package
	@build/package/forage/install "$(PREFIX)"

clean:
	rm -rf build dist
