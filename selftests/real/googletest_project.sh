# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# GoogleTest: CMake and C++. These of its tests throw, start threads, and fork or clone to die.

PROGRAMS=(googletest-death-test-test gtest-death-test_ex_catch_test gtest_stress_test
	gtest_throw_on_failure_ex_test)

unpack() {
	package_file googletest --strip-components=4 './usr/src/googletest/*'
}

build() {
	CXX=c++ cmake "$SOURCE" -DBUILD_GMOCK=OFF -Dgtest_build_tests=ON -DCMAKE_CXX_FLAGS="$2" \
		-DCMAKE_CXX_{COMPILER,LINKER}_LAUNCHER="$1"
	[[ $2 == -O2 ]] || local PROGRAMS=(gtest_stress_test)
	make -j"$JOBS" -C googletest "${PROGRAMS[@]}"
}

suite() {
	for program in "${PROGRAMS[@]}"; do
		"googletest/$program" --gtest_print_time=0 2>&1 | sed -nE '/^(\[ +(OK|FAILED) +\]|PASS)/p'
		echo "$program succeeded"
	done
}

workload() {
	googletest/gtest_stress_test >/dev/null
}
