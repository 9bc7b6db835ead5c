nobase_pkginclude_HEADERS += %D%/kernels.h

device_sources = \
    %D%/device/collect.cl %D%/device/combine.cl %D%/device/filter.cl \
    %D%/device/fold.cl %D%/device/index.cl %D%/device/lists.cl %D%/device/probes.cl \
    %D%/device/samples.cl %D%/device/sequences.cl %D%/device/sphere.cl \
    %D%/device/stage.cl %D%/device/state.cl \
    %D%/device/strands.cl %D%/device/to_histogram.cl %D%/device/to_image.cl \
    %D%/device/to_sequence.cl %D%/device/to_totals.cl %D%/device/types.cl %D%/device/values.cl \
    %D%/device/voxels.cl %D%/device/worker.cl
EXTRA_DIST += $(device_sources) %D%/embed.awk

if HAVE_OPENCL
pkglib_LIBRARIES += libdiderot-opencl.a
libdiderot_opencl_a_CPPFLAGS = $(AM_CPPFLAGS) $(OPENCL_CFLAGS)
libdiderot_opencl_a_SOURCES = \
    %D%/build.c %D%/choice.c %D%/device.c %D%/device.h %D%/engine.c \
    %D%/filter.c %D%/gpu.h %D%/heap.c \
    %D%/images.c %D%/index.c %D%/launch.c %D%/log.c %D%/methods.c %D%/protocol.h %D%/results.c \
    %D%/sources.c %D%/stage.c %D%/store.c %D%/values.c

BUILT_SOURCES += %D%/embedded.h
CLEANFILES += %D%/embedded.h
embedded_sources = \
    runtime/base/borders.h runtime/base/primitives.h runtime/base/terms.h \
    %D%/protocol.h $(device_sources)
%D%/embedded.h: %D%/embed.awk $(embedded_sources)
	$(AM_V_GEN)$(MKDIR_P) %D% && \
	(cd '$(srcdir)' && $(AWK) -f %D%/embed.awk $(embedded_sources)) >$@.tmp && mv $@.tmp $@
endif
