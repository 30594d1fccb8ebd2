AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -fstack-protector-strong $(CHECK_CFLAGS)
LDADD = libroceguard.a $(DEPS_LIBS) -lm $(CMOCKA_LIBS)

sbin_PROGRAMS = roceguard
roceguard_SOURCES = agent/main.c
roceguard_LDADD = libroceguard.a $(DEPS_LIBS) -lm

noinst_LIBRARIES = libroceguard.a
libroceguard_a_SOURCES =
UNIT_TESTS =

include core.am
include mesh.am
include watch.am

if HAVE_CMOCKA
check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
endif
AM_TESTS_ENVIRONMENT = export ROCEGUARD_SOURCE='$(abs_top_srcdir)';

dist_man_MANS = man/roceguard.8 man/roceguard-policy.5
exampledir = $(docdir)/examples
dist_example_DATA = etc/lossless.json etc/lossy.json etc/rails-and-storage.json
EXTRA_DIST = LICENSE README.md docs tests/unit/formats tests/unit/unit.h
