# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's futex tests: plain make. They race threads, forked children, signals and timeouts.

TESTS=tools/testing/selftests

unpack() {
	package_file linux-source-6.1 -O '*/linux-source-6.1.tar.xz' | xz -dT0 |
		tar -x --strip-components=1 --wildcards --no-wildcards-match-slash "*/$TESTS/futex" \
			"*/$TESTS/lib.mk" "*/$TESTS/kselftest*.h" '*/scripts/subarch.include'
}

build() {
	cp -r "$SOURCE"/* .
	make -j"$JOBS" -C "$TESTS/futex/functional" CC="$1 gcc" INCLUDES="-I../include -I../.. $2"
}

suite() {
	(cd "$TESTS/futex/functional" && ./run.sh 2>&1) | grep -E '^(not )?ok'
}

workload() {
	suite
}
