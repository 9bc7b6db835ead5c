libcompiler_a_SOURCES += \
    %D%/arena.c %D%/arena.h \
    %D%/compiler.h \
    %D%/diag.h \
    %D%/list.h \
    %D%/table.c %D%/table.h
