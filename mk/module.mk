# SPDX-License-Identifier: MIT
# profmod.ko, and the emulated guests that test it.

GUESTS := $(abspath $(BUILD))/guest
GUEST_SERIES := 6.1 6.12
KERNEL_HEADERS ?= /lib/modules/$(shell uname -r)/build
MODULE_SOURCES := $(wildcard kmod/*.[ch] kmod/Kbuild include/uapi/profk/*.h)

# Kbuild writes beside the sources, so it gets links to them. $(1): sources, $(2): headers.
define build_module
@mkdir -p $(@D) && ln -sfn $(CURDIR)/include $(@D)/../include
@ln -sf $(abspath $(wildcard $(1)/*.[ch] $(1)/Kbuild)) $(@D)
+$(MAKE) -s -C $(2) M=$(abspath $(@D)) KCFLAGS=-Werror W=1 BUILD= modules
@touch $@
endef

.PHONY: module
module: $(BUILD)/module/kmod/profmod.ko ## Build profmod.ko for this kernel, or for KERNEL_HEADERS=

$(BUILD)/module/kmod/profmod.ko: $(MODULE_SOURCES)
	@test -d $(KERNEL_HEADERS) || { echo "no kernel headers in $(KERNEL_HEADERS):" \
		"install linux-headers-$$(uname -r), or set KERNEL_HEADERS" >&2; exit 1; }
	$(call build_module,kmod,$(KERNEL_HEADERS))

$(GUESTS)/6.%/vmlinuz:
	selftests/guest/fetch-kernel 6.$* $(@D)

$(GUESTS)/kasan/vmlinuz: selftests/guest/kasan.config
	+selftests/guest/build-kasan-kernel $(@D)

$(GUESTS)/%/kmod/profmod.ko: $(MODULE_SOURCES) $(GUESTS)/%/vmlinuz
	$(call build_module,kmod,$(GUESTS)/$*/headers)

$(GUESTS)/%/plant/plant.ko: selftests/guest/plant/plant.c $(GUESTS)/%/vmlinuz
	$(call build_module,selftests/guest/plant,$(GUESTS)/$*/headers)
