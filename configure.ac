AC_INIT([diderot], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AM_SILENT_RULES([yes])
AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_YACC
AC_PROG_LEX([noyywrap])
AC_SUBST([RUNTIME_LIBS], ["-lteem -lnifti2 -lznz -lpng -ldeflate -lz -lbz2 -lpthread -lm"])
AC_SUBST([COMPILER_LIBS], ["-lutf8proc"])
AC_SUBST([NIFTI_CFLAGS], ["-isystem /usr/include/nifti"])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
