libdiderot_a_SOURCES += \
    %D%/convolver.h \
    %D%/convolver_avx2_double.c \
    %D%/convolver_avx2_float.c \
    %D%/convolver_avx512_double.c \
    %D%/convolver_avx512_float.c \
    %D%/convolver_body.h \
    %D%/convolver_double.c \
    %D%/convolver_float.c \
    %D%/filters.c \
    %D%/passes.c \
    %D%/passes.h
