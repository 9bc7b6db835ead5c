libcompiler_a_SOURCES += \
    %D%/calls.c \
    %D%/checks.c \
    %D%/comprehensions.c \
    %D%/derivatives.c \
    %D%/elimination.c \
    %D%/expressions.c \
    %D%/fields.c \
    %D%/flat.c \
    %D%/flow.c \
    %D%/globals.c \
    %D%/histograms.c \
    %D%/image_variables.c \
    %D%/images.c \
    %D%/indexing.c \
    %D%/limits.c \
    %D%/loops.c \
    %D%/lower.c %D%/lower.h \
    %D%/lowering.h \
    %D%/operators.c \
    %D%/print.c \
    %D%/sequences.c \
    %D%/sorting.c \
    %D%/stages.c \
    %D%/statements.c \
    %D%/strand.c \
    %D%/survey.c \
    %D%/tables.c \
    %D%/types.c
