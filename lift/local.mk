libcompiler_a_SOURCES += %D%/lift.h
