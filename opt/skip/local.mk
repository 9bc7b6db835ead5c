libcompiler_a_SOURCES += \
    %D%/bounds.c %D%/bounds.h \
    %D%/cases.c %D%/cases.h \
    %D%/idle.c %D%/idle.h \
    %D%/leap.c \
    %D%/lookup.c %D%/lookup.h \
    %D%/motion.c %D%/motion.h \
    %D%/region.c %D%/region.h \
    %D%/skip.c %D%/skip.h \
    %D%/terms.c %D%/terms.h
