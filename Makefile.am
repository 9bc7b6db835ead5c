# One make sees every dependency; each folder lists its own files in its local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) $(NIFTI_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wno-psabi -fPIC -fvisibility=hidden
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
EXTRA_DIST = LICENSE bootstrap docs editors examples library pyproject.toml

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
include codegen/library/local.mk
include runtime/local.mk
include runtime/image/local.mk
include runtime/files/local.mk
include runtime/formats/local.mk
include runtime/blocks/local.mk
include runtime/command/local.mk
include runtime/lanes/local.mk
include runtime/library/local.mk
include driver/local.mk
include tests/local.mk

# Written as it is installed, so that `make install prefix=...` is honoured.
pkgconfigdir = $(libdir)/pkgconfig
.PHONY: install-pkgconfig
install-pkgconfig:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	printf '%s\n' 'prefix=$(prefix)' 'diderotc=$(bindir)/diderotc' '' 'Name: diderot' \
	    'Description: The runtime that programs compiled by diderotc link' \
	    'Version: $(VERSION)' 'Cflags: "-I$(pkgincludedir)"' \
	    'Libs: "-L$(pkglibdir)" -ldiderot $(PROGRAM_LIBS)' >'$(DESTDIR)$(pkgconfigdir)/diderot.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/diderot.pc'

# These folders are installed whatever they hold, side by side so that their links work.
tree_files = (cd '$(srcdir)' && find examples library docs editors -type f)

install-data-local: install-pkgconfig
	$(AM_V_at)$(tree_files) | while read -r file; do place="$(DESTDIR)$(pkgdatadir)/$$file"; \
	    $(MKDIR_P) "$${place%/*}" && $(INSTALL_DATA) "$(srcdir)/$$file" "$$place" || exit; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(pkgconfigdir)/diderot.pc'
	$(AM_V_at)$(tree_files) | while read -r file; do rm -f "$(DESTDIR)$(pkgdatadir)/$$file"; done

uninstall-hook:
	$(AM_V_at)for folder in '$(pkgdatadir)' '$(pkgincludedir)' '$(pkglibdir)'; do \
	    test ! -d "$(DESTDIR)$$folder" || find "$(DESTDIR)$$folder" -type d -empty -delete; \
	done

# Whole folders are distributed, so take out what testing, or a build in the source tree, left there.
# These three cannot be in EXTRA_DIST: make would take bench for the target below, and automake
# would add what the build folder holds under the other two names.
dist-hook:
	cp -pR '$(srcdir)/bench' '$(srcdir)/python' '$(srcdir)/tests' '$(distdir)'
	chmod -R u+w '$(distdir)'
	find '$(distdir)' \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \
	    -o -name '*.log' -o -name '*.trs' -o -name '*.egg-info' \) -prune -exec rm -rf {} +
	cd '$(distdir)' && rm -rf $(check_PROGRAMS) python/build

.PHONY: bench
bench: all
	$(srcdir)/bench/run ./diderotc
