AC_INIT([roceguard], [0.1.0])
AC_CONFIG_SRCDIR([common/model/report.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
: ${ARFLAGS=cr}
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [libmnl libnl-route-3.0 >= 3.4 libnl-genl-3.0 libibverbs >= 1.12
                           librdmacm libcurl >= 7.59 libcrypto libssl libevent_openssl
                           json-c >= 0.14 libevent >= 2.1 libevent_pthreads yaml-0.1 zlib ncursesw])
# Only its headers: the library is loaded when a bundle is read or written.
PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.3])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AS_IF([test "$enable_werror" = yes], [CHECK_CFLAGS="-Werror"])
AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan]))
AS_IF([test "$enable_sanitizers" = yes],
      [CHECK_CFLAGS="$CHECK_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([CHECK_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
