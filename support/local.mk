libcompiler_a_SOURCES += \
    %D%/arena.c %D%/arena.h \
    %D%/compiler.h \
    %D%/diag.c %D%/diag.h %D%/diag_print.c \
    %D%/json.c %D%/json.h \
    %D%/limits.h \
    %D%/list.h \
    %D%/source.c %D%/source.h \
    %D%/table.c %D%/table.h
