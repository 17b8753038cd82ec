// SPDX-License-Identifier: MIT
#include "state.h"

struct process profk_process;
__thread struct local profk_local;
