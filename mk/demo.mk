# SPDX-License-Identifier: MIT
# Duktape, a JavaScript interpreter, as a real program to trace. Its source comes from a package.

DUKTAPE := /usr/share/duktape
PROFK_CC := $(BUILD)/bin/profk-cc
LINKED_LIBRARIES := $(addprefix $(BUILD)/lib/,libprofk.so libprofk.a libprofk_return.a)

CHECK_NEEDS += $(BUILD)/demo/duktape

$(BUILD)/demo/duktape.o: $(DUKTAPE)/duktape.c | $(PROFK_CC)
	@mkdir -p $(@D)
	$(PROFK_CC) $(CC) -O2 -g -c $< -o $@

$(BUILD)/demo/duktape: demo/host.c $(BUILD)/demo/duktape.o $(LINKED_LIBRARIES)
	$(PROFK_CC) $(CC) $(WARNINGS) -O2 -g -isystem $(DUKTAPE) $(filter %.c %.o,$^) -lm -o $@

.PHONY: demo
demo: all $(BUILD)/demo/duktape ## Trace a JavaScript interpreter, kill it, and read its profile
	@PATH="$(abspath $(BUILD))/bin:$$PATH" demo/run $(BUILD)/demo $(BUILD)/demo/duktape
