libdiderot_a_SOURCES += \
    %D%/csv.c %D%/dicom.c %D%/foreign.c %D%/format.h %D%/jpeg.c %D%/metaimage.c %D%/mgh.c \
    %D%/nifti.c %D%/npy.c %D%/nrrd.c %D%/nrrd.h %D%/nrrd_axes.c %D%/nrrd_header.c %D%/obj.c \
    %D%/ply.c %D%/png.c %D%/pnm.c %D%/read.c %D%/read.h %D%/stl.c %D%/table.c %D%/table.def \
    %D%/tck.c %D%/teem.c %D%/teem.h %D%/text.c %D%/tiff.c %D%/tiff_stack.c %D%/tiff_stack.h \
    %D%/trk.c %D%/vtk.c %D%/write.c %D%/write.h

check_PROGRAMS += tests/unit/image_read tests/unit/image_write
TESTS += tests/unit/image_read tests/unit/image_write
tests_unit_image_read_LDADD = $(UNIT_LIBS)
tests_unit_image_write_LDADD = $(UNIT_LIBS)
