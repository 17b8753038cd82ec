# SPDX-License-Identifier: MIT
# libprofk, shared and static.
