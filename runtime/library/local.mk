libdiderot_a_SOURCES += %D%/api.c %D%/arrays.c %D%/grids.c %D%/state.h %D%/values.c
nobase_pkginclude_HEADERS += %D%/api.h
