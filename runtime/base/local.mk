libdiderot_a_SOURCES += \
    %D%/bytes.c %D%/bytes.h %D%/cache_folder.c %D%/cache_folder.h %D%/kernels.c \
    %D%/machine.c %D%/machine.h %D%/pool.c %D%/pool.h %D%/text.c %D%/text.h
nobase_pkginclude_HEADERS += %D%/program.h %D%/terms.h
