bin_PROGRAMS += diderotc
diderotc_SOURCES = %D%/main.c
libcompiler_a_SOURCES += \
    %D%/bundle.c %D%/bundle.h \
    %D%/cache.c %D%/cache.h \
    %D%/cached_build.c %D%/cached_build.h \
    %D%/complain.c %D%/complain.h \
    %D%/digest.c %D%/digest.h \
    %D%/editor.c %D%/editor.h \
    %D%/explain.c %D%/explain.h \
    %D%/files.c %D%/files.h \
    %D%/info.c %D%/info.h \
    %D%/installation.c %D%/installation.h \
    %D%/library.c %D%/library.h \
    %D%/options.c %D%/options.h \
    %D%/parts.c %D%/parts.h \
    %D%/passes.c %D%/passes.h \
    %D%/products.c %D%/products.h \
    %D%/tool.c %D%/tool.h \
    %D%/toolchain.c %D%/toolchain.h \
    %D%/translate.c %D%/translate.h

dist_man_MANS = %D%/diderotc.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = %D%/completion/diderotc

# What the driver must know of this build. Its paths are relative, so that it can be moved.
BUILT_SOURCES += %D%/configured.h
CLEANFILES += %D%/configured.h
%D%/configured.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) %D% && \
	from_bin() { realpath -m -s --relative-to='$(bindir)' "$$1"; } && \
	printf '#define %s "%s"\n' \
	    SOURCES_FROM_BUILD "$$(realpath --relative-to=. '$(top_srcdir)')" \
	    HEADERS_FROM_BIN "$$(from_bin '$(pkgincludedir)')" \
	    ARCHIVES_FROM_BIN "$$(from_bin '$(pkglibdir)')" \
	    LIBRARY_FROM_BIN "$$(from_bin '$(pkgdatadir)/library')" \
	    PROGRAM_LDFLAGS '$(PROGRAM_LDFLAGS)' \
	    PROGRAM_LIBS '$(PROGRAM_LIBS)' \
	    STATIC_LIBS '$(STATIC_LIBS)' \
	    OPENCL_LIBS '$(OPENCL_LIBS)' \
	    MPI_LIBS '$(MPI_LIBS)' >$@.tmp && mv $@.tmp $@
