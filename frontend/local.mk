libcompiler_a_SOURCES += \
    %D%/ast.h %D%/builtins.def %D%/frontend.h \
    %D%/types.c %D%/types.h
