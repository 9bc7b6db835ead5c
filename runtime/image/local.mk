libdiderot_a_SOURCES += \
    %D%/common.c %D%/common.h %D%/decode.c %D%/fit.c %D%/foreign.c %D%/image.c %D%/nrrd.h \
    %D%/nrrd_axes.c %D%/nrrd_header.c %D%/number.c %D%/number.h %D%/read.c %D%/read.h \
    %D%/read_array.c %D%/read_nifti.c %D%/read_nrrd.c %D%/read_png.c %D%/read_pnm.c \
    %D%/read_text.c %D%/reader.h %D%/report.c %D%/report.h %D%/samples.c %D%/staging.c \
    %D%/stream.c %D%/stream.h %D%/teem.c %D%/teem.h %D%/write.c %D%/write.h %D%/write_nifti.c \
    %D%/write_nrrd.c %D%/write_picture.c %D%/writer.h
nobase_pkginclude_HEADERS += %D%/image.h

check_PROGRAMS += tests/unit/image_read tests/unit/image_write
TESTS += tests/unit/image_read tests/unit/image_write
tests_unit_image_read_LDADD = $(UNIT_LIBS)
tests_unit_image_write_LDADD = $(UNIT_LIBS)
