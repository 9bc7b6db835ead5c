libcompiler_a_SOURCES += \
    %D%/calculus.h \
    %D%/cluster.c %D%/cluster.h \
    %D%/derive.c \
    %D%/eigen.c %D%/eigen.h \
    %D%/rules.c %D%/rules.h

check_PROGRAMS += tests/unit/calculus
TESTS += tests/unit/calculus
tests_unit_calculus_LDADD = $(UNIT_LIBS)
