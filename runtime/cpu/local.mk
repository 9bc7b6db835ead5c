libdiderot_a_SOURCES += \
    %D%/arrange.c %D%/batch.c %D%/commit.c %D%/cpu.h %D%/effects.c %D%/engine.c %D%/export.c %D%/order.c \
    %D%/order.h %D%/pass.c %D%/sinks.c %D%/sinks.h %D%/stage.c %D%/stage.h \
    %D%/store.c %D%/store.h %D%/strands.c
