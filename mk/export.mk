# SPDX-License-Identifier: MIT
# The flame graph's page, and the viewers that the tests of the exports drive.

$(BUILD)/obj/tools/export/flamegraph.o: $(addprefix tools/export/flamegraph.,html css js)
