libdiderot_a_SOURCES += \
    %D%/avx2.c %D%/avx2.h %D%/eight.c %D%/grid.c %D%/group_avx2.c %D%/group_avx512.c \
    %D%/group_body.h %D%/index.h %D%/layer.c \
    %D%/ranks.c %D%/scan.c %D%/space.c %D%/space.h %D%/tree.c

check_PROGRAMS += tests/unit/space
TESTS += tests/unit/space
tests_unit_space_LDADD = $(UNIT_LIBS)
