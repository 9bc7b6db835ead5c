libcompiler_a_SOURCES += \
    %D%/affine.c %D%/affine.h \
    %D%/codegen.c %D%/codegen.h \
    %D%/contract.c \
    %D%/control.c \
    %D%/emit.h \
    %D%/expand.c %D%/expand.h \
    %D%/functions.c \
    %D%/instructions.c \
    %D%/interleave.c \
    %D%/methods.c \
    %D%/opencl.h %D%/opencl_instructions.c %D%/opencl_kernels.c \
    %D%/opencl_probes.c %D%/opencl_reach.c %D%/opencl_stage.c \
    %D%/operands.c \
    %D%/patches.c %D%/patches.h \
    %D%/pieces.c \
    %D%/positions.c \
    %D%/probes.c \
    %D%/stages.c \
    %D%/state.c %D%/state.h \
    %D%/tables.c \
    %D%/varying.c %D%/varying.h \
    %D%/writer.c %D%/writer.h

check_PROGRAMS += tests/unit/codegen
TESTS += tests/unit/codegen
tests_unit_codegen_LDADD = $(UNIT_LIBS)
