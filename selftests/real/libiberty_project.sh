# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# GNU libiberty, from binutils: autoconf. Its tests demangle names, and run pipelines with vfork.

unpack() {
	package_file binutils-source -O '*/binutils-*.tar.xz' |
		tar -xJ --strip-components=1 --wildcards --no-wildcards-match-slash '*/libiberty' \
			'*/include' '*/config*' '*/install-sh' '*/mkinstalldirs' '*/move-if-change'
}

build() {
	"$SOURCE/libiberty/configure" CC="$1 gcc" CFLAGS="$2"
	make -j"$JOBS"
	make -C testsuite CC="$1 gcc" LIBCFLAGS="$2" test-demangle
}

suite() {
	make -s check 2>&1 | grep -E '^(PASS|FAIL)|tests, '
}

workload() {
	testsuite/test-demangle <"$SOURCE/libiberty/testsuite/demangle-expected"
}
