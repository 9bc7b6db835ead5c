libdiderot_a_SOURCES += \
    %D%/borders.h \
    %D%/cells.h \
    %D%/dealt_sums.h \
    %D%/for_x86.h \
    %D%/orders.c \
    %D%/patches_avx2_double.c \
    %D%/patches_avx2_float.c \
    %D%/patches_avx512_double.c \
    %D%/patches_avx512_float.c \
    %D%/patches_body.h \
    %D%/patches_double.c \
    %D%/patches_float.c \
    %D%/probe_any_body.h \
    %D%/probe_avx2_double.c \
    %D%/probe_avx2_float.c \
    %D%/probe_avx512_double.c \
    %D%/probe_avx512_float.c \
    %D%/probe_double.c \
    %D%/probe_float.c \
    %D%/row_sums.h \
    %D%/rows.h \
    %D%/separable.h \
    %D%/windows.h

nobase_pkginclude_HEADERS += \
    %D%/columns.h \
    %D%/doubles.h \
    %D%/floats.h \
    %D%/halves.h \
    %D%/maths.h \
    %D%/packets.h \
    %D%/patches.h \
    %D%/prelude.h \
    %D%/probe_any.h \
    %D%/samples.h \
    %D%/scalars.h \
    %D%/stages.h \
    %D%/stencils.h \
    %D%/strands.h \
    %D%/vectors.h \
    %D%/voxels.h \
    %D%/widths.h \
    %D%/words.h
