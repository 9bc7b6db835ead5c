# Which strands are neighbours must not depend on where the C compiler fuses a multiply and an add.
AM_CFLAGS += -ffp-contract=off

libdiderot_a_SOURCES += \
    %D%/engine.h %D%/failure.c %D%/heap.c %D%/heap.h %D%/held.h %D%/images.c %D%/inputs.c \
    %D%/messages.c %D%/outputs.c %D%/placing.c %D%/print.c %D%/recall.c %D%/run.c %D%/stage.c \
    %D%/state.h %D%/tally.c %D%/tally.h %D%/world.c %D%/world.h
nobase_pkginclude_HEADERS += %D%/services.h

include %D%/base/local.mk
include %D%/cpu/local.mk
include %D%/filters/local.mk
include %D%/mpi/local.mk
include %D%/opencl/local.mk
include %D%/space/local.mk

check_PROGRAMS += tests/unit/tally tests/unit/world
TESTS += tests/unit/tally tests/unit/world
tests_unit_tally_LDADD = $(UNIT_LIBS)
tests_unit_world_LDADD = $(UNIT_LIBS)
