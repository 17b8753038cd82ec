# SPDX-License-Identifier: MIT
# Runs the tests. Other rules add to these variables:
#   CHECK_COMMANDS  commands that print KTAP, each in single quotes if it has arguments
#   CHECK_LAST      the same, for those that start after the test programs
#   CHECK_NEEDS     what must be built before they run

.PHONY: check check-needs
check: ## Run the linters and all tests; ONLY=hooks,cc_test picks by name
	@$(MAKE) $(PARALLEL) --silent check-needs
	@rm -rf $(BUILD)/programs $(BUILD)/scratch
	@$(RUN_KTAP) --only '$(ONLY)' $(CHECK_COMMANDS) $(TESTS) $(CHECK_LAST)

# A second expansion, since files read after this one add to the variable too.
.SECONDEXPANSION:
check-needs: tests $$(CHECK_NEEDS)

RUN_KTAP = $(LINT_ENVIRONMENT) selftests/run --jobs $(JOBS)
