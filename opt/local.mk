libcompiler_a_SOURCES += \
    %D%/algebra.c %D%/algebra.h \
    %D%/at_once.c \
    %D%/chain.c \
    %D%/control.c %D%/control.h \
    %D%/costs.c %D%/costs.h \
    %D%/dead.c \
    %D%/facts.c %D%/facts.h \
    %D%/fuse.c \
    %D%/helpers.c %D%/helpers.h \
    %D%/numbering.c %D%/numbering.h \
    %D%/opt.h \
    %D%/outline.c \
    %D%/overwrite.c \
    %D%/phis.c \
    %D%/ranges.c \
    %D%/release.c \
    %D%/scope.h \
    %D%/simplify.c \
    %D%/sink.c \
    %D%/stencils.h \
    %D%/sweep.c

check_PROGRAMS += tests/unit/opt
TESTS += tests/unit/opt
tests_unit_opt_LDADD = $(UNIT_LIBS)
