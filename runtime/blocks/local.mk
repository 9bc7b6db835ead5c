libdiderot_a_SOURCES += \
    %D%/blocks.c %D%/blocks.h \
    %D%/sweeps.c %D%/sweeps.h
