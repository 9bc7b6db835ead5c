# One make sees every dependency; each folder lists its own files in its local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) $(NIFTI_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fPIC -fvisibility=hidden
AM_YFLAGS = -d -Wall -Wno-yacc -Werror

noinst_LIBRARIES = libcompiler.a
pkglib_LIBRARIES = libdiderot.a
libcompiler_a_SOURCES =
libdiderot_a_SOURCES =
LDADD = libcompiler.a libdiderot.a $(COMPILER_LIBS) $(RUNTIME_LIBS)
UNIT_LIBS = $(LDADD) -lcunit

# The headers that generated programs include.
nobase_pkginclude_HEADERS =
bin_PROGRAMS =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include support/local.mk
include frontend/local.mk
include simple/local.mk
include simple/lower/local.mk
include simple/calculus/local.mk
include eval/local.mk
include lift/local.mk
include opt/local.mk
include opt/skip/local.mk
include codegen/local.mk
include runtime/local.mk
include runtime/image/local.mk
include runtime/blocks/local.mk
include runtime/command/local.mk
include runtime/lanes/local.mk
include driver/local.mk
include tests/local.mk
