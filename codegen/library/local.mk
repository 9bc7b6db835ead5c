libcompiler_a_SOURCES += \
    %D%/declarations.c \
    %D%/fixed.c \
    %D%/interface.c %D%/interface.h \
    %D%/json.c \
    %D%/library.h \
    %D%/names.c %D%/names.h
