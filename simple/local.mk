libcompiler_a_SOURCES += \
    %D%/build.c %D%/build.h \
    %D%/describe.c %D%/describe.h \
    %D%/edit.c %D%/edit.h \
    %D%/ir.c %D%/ir.h \
    %D%/prims.def \
    %D%/print.c %D%/print.h \
    %D%/verify.c %D%/verify.h

check_PROGRAMS += tests/unit/simple_verify
TESTS += tests/unit/simple_verify
tests_unit_simple_verify_LDADD = $(UNIT_LIBS)
