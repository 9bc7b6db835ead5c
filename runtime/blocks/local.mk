libdiderot_a_SOURCES += \
    %D%/blocks.c %D%/blocks.h \
    %D%/sweeps.c %D%/sweeps.h

check_PROGRAMS += tests/unit/block_map
TESTS += tests/unit/block_map
tests_unit_block_map_LDADD = $(UNIT_LIBS)
