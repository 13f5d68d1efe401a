# SPDX-License-Identifier: GPL-2.0
# "make fuzzers CC=clang CFLAGS=-fsanitize=fuzzer-no-link,address,undefined"

SRCS := $(filter-out fuzz/%,$(SRCS))
FUZZERS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard fuzz/*.c))

fuzzers: $(FUZZERS)

# What is linked is known only once every Build.mk has been read.
.SECONDEXPANSION:
$(FUZZERS): %: %.o $$(LIBRARY_OBJS) $(OUTPUT)/.link
	$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(LIBS)

-include $(FUZZERS:=.d)
.PHONY: fuzzers
