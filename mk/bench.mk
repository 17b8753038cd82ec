# SPDX-License-Identifier: MIT
# Each selftests/bench/NAME_bench.sh is one section; selftests/bench/measure.sh says how.

BENCH = BUILD_ROOT='$(abspath $(BUILD))' JOBS=$(JOBS) ONLY='$(ONLY)' selftests/bench/run

.PHONY: bench bench-deps bench-programs
bench: bench-programs ## Measure profk against its targets and its peers; ONLY=hooks picks by name
	@$(BENCH) measure

bench-programs: all
	@$(BENCH) prepare

bench-deps: deps ## Install the peers and tools that `make bench` needs
	$(call install_packages,selftests/bench/packages.txt)
