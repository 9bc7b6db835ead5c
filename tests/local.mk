# `make check` runs the CUnit programs that each folder lists in TESTS, and then tests/test_*.py.
# PYTEST_FLAGS chooses among the latter: make check PYTEST_FLAGS='-k cache'.
check-local: check-TESTS
	DIDEROTC='$(abs_builddir)/diderotc' $(PYTHON) -B -m pytest -q -p no:cacheprovider -n auto \
	    $(PYTEST_FLAGS) '$(srcdir)/tests'

# `make fuzzers` builds fuzz-NAME from each tests/fuzz/NAME.c. First configure with
# CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined'.
.PHONY: fuzzers
fuzzers: all
	$(AM_V_GEN)for source in $(srcdir)/tests/fuzz/*.c; do \
	    $(COMPILE) -fsanitize=fuzzer "$$source" -o "fuzz-$$(basename "$$source" .c)" \
	        $(LDFLAGS) $(LDADD) || exit; \
	done
CLEANFILES += fuzz-*
