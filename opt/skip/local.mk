libcompiler_a_SOURCES += \
    %D%/bounds.c %D%/bounds.h \
    %D%/cases.c %D%/cases.h \
    %D%/idle.c %D%/idle.h \
    %D%/leap.c \
    %D%/lookup.c %D%/lookup.h \
    %D%/motion.c %D%/motion.h \
    %D%/region.c %D%/region.h \
    %D%/skip.c %D%/skip.h \
    %D%/terms.c %D%/terms.h

check_PROGRAMS += tests/unit/skip_bounds
TESTS += tests/unit/skip_bounds
tests_unit_skip_bounds_LDADD = $(UNIT_LIBS)
