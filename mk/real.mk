# SPDX-License-Identifier: MIT
# Other people's projects, built by their own build systems. It takes too long for `make check`.

.PHONY: check-real
check-real: all ## Build packaged projects with profk, and run their own tests; ONLY= picks by name
	@BUILD_ROOT='$(abspath $(BUILD))' $(RUN_KTAP) --jobs 1 --timeout 3600 --only '$(ONLY)' \
		$(patsubst %,'selftests/real/run %',$(wildcard selftests/real/*_project.sh))
