libcompiler_a_SOURCES += \
    %D%/actors.c \
    %D%/guess.c %D%/guess.h \
    %D%/hoist.c %D%/hoist.h \
    %D%/lift.h \
    %D%/loops.c \
    %D%/remarks.c %D%/remarks.h \
    %D%/site.c %D%/site.h \
    %D%/split.c \
    %D%/stages.c %D%/stages.h \
    %D%/statics.c

check_PROGRAMS += tests/unit/lift
TESTS += tests/unit/lift
tests_unit_lift_LDADD = $(UNIT_LIBS)
