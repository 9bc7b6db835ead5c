libcompiler_a_SOURCES += \
    %D%/algebra.c %D%/algebra.h \
    %D%/control.c %D%/control.h \
    %D%/dead.c \
    %D%/helpers.c %D%/helpers.h \
    %D%/numbering.c %D%/numbering.h \
    %D%/opt.h \
    %D%/scope.h \
    %D%/simplify.c
