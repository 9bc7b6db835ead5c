libdiderot_a_SOURCES += %D%/grid.c %D%/index.h %D%/scan.c %D%/space.c %D%/space.h %D%/tree.c
