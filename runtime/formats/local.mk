libdiderot_a_SOURCES += \
    %D%/foreign.c %D%/nifti.c %D%/nrrd.c %D%/nrrd.h %D%/nrrd_axes.c %D%/nrrd_header.c %D%/png.c \
    %D%/pnm.c %D%/read.c %D%/read.h %D%/teem.c %D%/teem.h %D%/text.c %D%/write.c %D%/write.h

check_PROGRAMS += tests/unit/image_read tests/unit/image_write
TESTS += tests/unit/image_read tests/unit/image_write
tests_unit_image_read_LDADD = $(UNIT_LIBS)
tests_unit_image_write_LDADD = $(UNIT_LIBS)
