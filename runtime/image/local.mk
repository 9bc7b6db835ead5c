libdiderot_a_SOURCES += %D%/read.h %D%/report.h %D%/teem.h %D%/write.h
nobase_pkginclude_HEADERS += %D%/image.h
