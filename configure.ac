AC_INIT([diderot], [0.1.0])
AC_CONFIG_SRCDIR([runtime/base/program.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_PROG_RANLIB
AC_PROG_YACC
AC_PROG_LEX([noyywrap])

dnl DIDEROT_LACKS(WHAT, DEBIAN-PACKAGE): note a missing dependency; all are reported together.
AC_DEFUN([DIDEROT_LACKS], [lacks="$lacks
  $1 (Debian package $2)"])

dnl DIDEROT_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE)
AC_DEFUN([DIDEROT_LIBRARY], [
  found=no
  AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [found=yes])])
  AS_IF([test $found = no], [DIDEROT_LACKS([$1], [$5])])])

lacks=

# A release holds the generated scanner and parser; a checkout does not.
AS_IF([test ! -f "$srcdir/frontend/parser.c"], [
  AS_CASE([$YACC], [*bison*], [], [DIDEROT_LACKS([bison], [bison])])
  AS_CASE([$LEX], [*flex*], [], [DIDEROT_LACKS([flex], [flex])])])

AC_ARG_VAR([NIFTI_CFLAGS], [how to find nifti2_io.h; the default is -isystem /usr/include/nifti])
: "${NIFTI_CFLAGS=-isystem /usr/include/nifti}"
user_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $NIFTI_CFLAGS"
DIDEROT_LIBRARY([Teem], [teem/nrrd.h], [teem], [nrrdLoad], [libteem-dev])
DIDEROT_LIBRARY([nifti_clib], [nifti2_io.h], [nifti2], [nifti_quatern_to_dmat44], [libnifti2-dev])
DIDEROT_LIBRARY([libpng], [png.h], [png], [png_create_read_struct], [libpng-dev])
DIDEROT_LIBRARY([libdeflate], [libdeflate.h], [deflate], [libdeflate_gzip_decompress],
                [libdeflate-dev])
DIDEROT_LIBRARY([zlib], [zlib.h], [z], [inflate], [zlib1g-dev])
DIDEROT_LIBRARY([libbz2], [bzlib.h], [bz2], [BZ2_bzDecompress], [libbz2-dev])
DIDEROT_LIBRARY([utf8proc], [utf8proc.h], [utf8proc], [utf8proc_iterate], [libutf8proc-dev])
DIDEROT_LIBRARY([xxHash], [xxhash.h], [xxhash], [XXH3_128bits], [libxxhash-dev])
CPPFLAGS=$user_CPPFLAGS

AS_IF([test -n "$lacks"], [AC_MSG_ERROR([these are missing:$lacks
On Debian or Ubuntu, ./bootstrap installs them.])])

AC_SUBST([RUNTIME_LIBS], ["-lteem -lnifti2 -lznz -lpng -ldeflate -lz -lbz2 -ldl -lpthread -lm"])
# What --static copies into a library's object: all but Teem, which its clients use themselves.
AC_SUBST([STATIC_LIBS], ["-l:libnifti2.a -l:libznz.a -l:libpng.a -l:libdeflate.a -l:libz.a -l:libbz2.a"])
AC_SUBST([COMPILER_LIBS], ["-lutf8proc -lxxhash"])

dnl DIDEROT_PLUGIN(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE): a format's library, which programs
dnl load only when they meet such a file. Defines NAME_LIBRARY as the name to load it by.
AC_DEFUN([DIDEROT_PLUGIN], [
  AC_ARG_WITH([$3], [AS_HELP_STRING([--without-$3], [leave out $1 files])])
  AC_MSG_CHECKING([for lib$3])
  soname= user_LIBS=$LIBS LIBS="-l$3 $LIBS"
  AS_IF([test "$with_$3" != no], [
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>
                                      #include <$2>]], [[printf("%p", (void *)$4);]])],
      [soname=$($OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\(lib$3\.so.*\)/\1/p')])])
  LIBS=$user_LIBS
  AC_MSG_RESULT([${soname:-no}])
  AS_IF([test -n "$soname"], [AC_DEFINE_UNQUOTED([$1_LIBRARY], ["$soname"], [What reads $1 files.])],
        [test "$with_$3" = yes], [AC_MSG_ERROR([--with-$3 needs $2 (Debian package $5)])],
        [AC_MSG_NOTICE([leaving out $1 files, which need $2 (Debian package $5)])])])

AC_CHECK_TOOL([OBJDUMP], [objdump], [false])
DIDEROT_PLUGIN([TIFF], [tiffio.h], [tiff], [TIFFFdOpenExt], [libtiff-dev])
DIDEROT_PLUGIN([JPEG], [jpeglib.h], [jpeg], [jpeg_read_header], [libjpeg-dev])

# glibc's vector maths, which generated code calls on x86-64.
AC_CHECK_LIB([mvec], [_ZGVbN4v_sinf], [VECTOR_MATH_LIBS=-lmvec], [], [-lm])

# gold links a program in half the time that the default linker takes.
AC_MSG_CHECKING([how to link programs])
user_LDFLAGS=$LDFLAGS
LDFLAGS="-fuse-ld=gold $LDFLAGS"
AC_LINK_IFELSE([AC_LANG_PROGRAM], [], [LDFLAGS=$user_LDFLAGS])
AC_MSG_RESULT([${LDFLAGS:-plainly}])
AC_SUBST([PROGRAM_LDFLAGS], ["$LDFLAGS -Wl,--as-needed"])
LDFLAGS=$user_LDFLAGS
AC_SUBST([PROGRAM_LIBS], ["$VECTOR_MATH_LIBS $RUNTIME_LIBS"])

dnl DIDEROT_OPTIONAL(OPTION, NAME, HEADER, FUNCTION, DEBIAN-PACKAGE): try NAME_CFLAGS and NAME_LIBS,
dnl and set HAVE_NAME for make and for C.
AC_DEFUN([DIDEROT_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out --target=$1])])
  have_$1=no
  AS_IF([test "$with_$1" != no], [
    user_CPPFLAGS=$CPPFLAGS user_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $$2_CFLAGS" LIBS="$$2_LIBS $LIBS"
    AC_CHECK_HEADER([$3], [AC_CHECK_FUNC([$4], [have_$1=yes])])
    CPPFLAGS=$user_CPPFLAGS LIBS=$user_LIBS])
  AS_IF([test $have_$1 = yes], [AC_DEFINE([HAVE_$2], [1], [Whether --target=$1 is built.])],
        [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3 (Debian package $5)])],
        [AC_MSG_NOTICE([leaving out --target=$1, which needs $3 (Debian package $5)])])
  AM_CONDITIONAL([HAVE_$2], [test $have_$1 = yes])])

AC_ARG_VAR([OPENCL_CFLAGS], [C flags for OpenCL])
AC_ARG_VAR([OPENCL_LIBS], [how to link OpenCL; the default is -lOpenCL])
: "${OPENCL_LIBS=-lOpenCL}"
DIDEROT_OPTIONAL([opencl], [OPENCL], [CL/cl.h], [clGetPlatformIDs], [ocl-icd-opencl-dev])

AC_ARG_VAR([MPI_CFLAGS], [C flags for MPI; the default comes from pkg-config])
AC_ARG_VAR([MPI_LIBS], [how to link MPI; the default comes from pkg-config])
for module in mpi-c ompi-c mpich; do
  AS_IF([pkg-config --exists $module 2>/dev/null], [
    : "${MPI_CFLAGS=$(pkg-config --cflags $module | sed 's/\(^\| \)-I/ -isystem /g')}"
    : "${MPI_LIBS=$(pkg-config --libs $module)}"])
done
DIDEROT_OPTIONAL([mpi], [MPI], [mpi.h], [MPI_Init_thread], [libopenmpi-dev])

# Only `make check` needs these two.
AC_CHECK_LIB([cunit], [CU_initialize_registry], [:],
             [AC_MSG_WARN([make check needs CUnit (Debian package libcunit1-dev)])])
AC_ARG_VAR([PYTHON], [the Python that runs the tests])
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON], [
  AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    ["$ac_path_PYTHON" -c 'import pytest, xdist' 2>/dev/null &&
       ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=none], [/usr/bin$PATH_SEPARATOR$PATH])])
PYTHON=$ac_cv_path_PYTHON
AS_IF([test "$PYTHON" = none], [
  PYTHON=python3
  AC_MSG_WARN([make check needs pytest and its xdist plug-in (Debian package python3-pytest-xdist)])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
