if HAVE_MPI
pkglib_LIBRARIES += libdiderot-mpi.a
libdiderot_mpi_a_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libdiderot_mpi_a_SOURCES = \
    %D%/border.c %D%/cluster.c %D%/cluster.h %D%/engine.c %D%/gather.c %D%/node.h \
    %D%/partition.c %D%/rows.c
endif
