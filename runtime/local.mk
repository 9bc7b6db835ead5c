libdiderot_a_SOURCES += %D%/kernels.c
nobase_pkginclude_HEADERS += %D%/program.h %D%/services.h %D%/terms.h
