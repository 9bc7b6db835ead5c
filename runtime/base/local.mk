libdiderot_a_SOURCES += \
    %D%/borders.h %D%/bytes.c %D%/bytes.h %D%/cache.c %D%/cache.h %D%/counts.h \
    %D%/kernels.c %D%/machine.c %D%/machine.h %D%/meter.c %D%/meter.h \
    %D%/pool.c %D%/pool.h %D%/spares.c %D%/spares.h \
    %D%/text.c %D%/text.h
nobase_pkginclude_HEADERS += %D%/primitives.h %D%/program.h %D%/terms.h

check_PROGRAMS += tests/unit/machine
TESTS += tests/unit/machine
tests_unit_machine_LDADD = $(UNIT_LIBS)
