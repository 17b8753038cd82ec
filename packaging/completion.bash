# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for profk's commands. It asks them for their words, and so is never out of date.
