libcompiler_a_SOURCES += %D%/instructions.c %D%/kernels.c %D%/opencl.h %D%/reach.c
