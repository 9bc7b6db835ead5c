libdiderot_a_SOURCES += \
    %D%/border.c \
    %D%/for_x86.h \
    %D%/orders.c \
    %D%/probe_any_body.h \
    %D%/probe_avx2_double.c \
    %D%/probe_avx2_float.c \
    %D%/probe_avx512_double.c \
    %D%/probe_avx512_float.c \
    %D%/probe_common.h \
    %D%/probe_double.c \
    %D%/probe_float.c \
    %D%/probe_general.h \
    %D%/probe_tensor.h \
    %D%/sums.h

nobase_pkginclude_HEADERS += \
    %D%/border.h \
    %D%/columns.h \
    %D%/floats.h \
    %D%/maths.h \
    %D%/packets.h \
    %D%/prelude.h \
    %D%/probe_any.h \
    %D%/scalars.h \
    %D%/stencils.h \
    %D%/strands.h \
    %D%/vectors.h \
    %D%/words.h
