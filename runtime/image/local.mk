libdiderot_a_SOURCES += %D%/geometry.c %D%/image.c %D%/memory.c %D%/placement.c
nobase_pkginclude_HEADERS += %D%/image.h %D%/placement.h
