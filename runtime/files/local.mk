libdiderot_a_SOURCES += \
    %D%/array.c %D%/array.h %D%/common.c %D%/common.h %D%/decode.c %D%/drafts.c \
    %D%/figures.c %D%/figures.h %D%/fit.c %D%/number.c %D%/number.h %D%/output.c \
    %D%/output.h %D%/plugin.c %D%/plugin.h %D%/reader.h %D%/report.c %D%/report.h \
    %D%/samples.c %D%/spool.c %D%/spool.h %D%/stream.c %D%/stream.h %D%/transpose.c \
    %D%/transpose.h %D%/writer.c %D%/writer.h
