# SPDX-License-Identifier: MIT
# Builds the examples against an installed profk, which pkg-config must be able to find.
# To build elsewhere: make -f path/to/examples/Makefile

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
FLAGS := -O2 -g -Wall -Wextra -pthread $(shell pkg-config --cflags profk)
CFLAGS += $(FLAGS) -finstrument-functions
CXXFLAGS += $(FLAGS)
LDLIBS += $(shell pkg-config --libs profk)

all: over_socket slow_request spans
