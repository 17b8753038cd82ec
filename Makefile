# SPDX-License-Identifier: MIT
# Each part of the tree has its rules in mk/. `make help` lists the targets.

VERSION := 0.1.0
BUILD := build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wformat=2
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DPROFK_VERSION='"$(VERSION)"' -Iinclude -Iinclude/uapi -I.

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

include mk/options.mk mk/lib.mk mk/tools.mk mk/selftests.mk
include $(filter-out $(MAKEFILE_LIST),$(wildcard mk/*.mk))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
