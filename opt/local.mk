libcompiler_a_SOURCES += %D%/opt.h
