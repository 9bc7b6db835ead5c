# `make check` runs the CUnit programs that each folder lists in TESTS, and then tests/test_*.py.
# PYTEST_FLAGS chooses among the latter: make check PYTEST_FLAGS='-k cache'.
check-local: check-TESTS
	DIDEROTC='$(abs_builddir)/diderotc' $(PYTHON) -B -m pytest -q -p no:cacheprovider -n auto \
	    $(PYTEST_FLAGS) '$(srcdir)/tests'
