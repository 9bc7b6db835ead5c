libcompiler_a_SOURCES += \
    %D%/eval.h \
    %D%/fold.c \
    %D%/interpreter.c \
    %D%/machine.c %D%/machine.h \
    %D%/primitives.c \
    %D%/sequences.c \
    simple/describe.c simple/describe.h
