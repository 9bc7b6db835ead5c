libcompiler_a_SOURCES += \
    %D%/eval.h \
    %D%/fold.c \
    %D%/host.c %D%/host.h \
    %D%/interpreter.c \
    %D%/machine.c %D%/machine.h \
    %D%/primitives.c \
    %D%/sequences.c

check_PROGRAMS += tests/unit/eval
TESTS += tests/unit/eval
tests_unit_eval_LDADD = $(UNIT_LIBS)
