# SPDX-License-Identifier: MIT
# The option table and its parser, shared by the library and the commands.

OPTIONS_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard options/*.c))

$(BUILD)/obj/options/%.o: options/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -MMD -c $< -o $@
