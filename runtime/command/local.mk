libdiderot_a_SOURCES += \
    %D%/command.c %D%/command.h \
    %D%/console.c %D%/console.h \
    %D%/help.c %D%/help.h \
    %D%/main.c \
    %D%/nearest.c %D%/nearest.h \
    %D%/options.c %D%/options.h \
    %D%/outputs.c %D%/outputs.h \
    %D%/parse.c %D%/parse.h \
    %D%/process.c %D%/process.h \
    %D%/values.c %D%/values.h
