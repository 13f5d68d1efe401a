# SPDX-License-Identifier: GPL-2.0
# --format pprof needs protobuf-c and zlib; NO_PPROF=1 leaves it out.

PROTOC_C ?= protoc-c

# Each shared library slows every start of the tool, so an archive is preferred.
archive_or_shared = $(or $(filter /%,$(shell $(CC) $(EXTRA_CFLAGS) -print-file-name=lib$(1).a)),-l$(1))

ifeq ($(STATIC)$(NO_PPROF)$(shell command -v $(PROTOC_C) >/dev/null && \
				  $(PKG_CONFIG) --exists libprotobuf-c zlib 2>/dev/null && echo y),y)
DEFINES += -DHAVE_PPROF
INCLUDES += -iquote $(OUTPUT)
LIBS += $(call archive_or_shared,protobuf-c) $(call archive_or_shared,z)
GENERATED += $(OUTPUT)/output/profile/pprof.pb-c.c $(OUTPUT)/output/profile/pprof.pb-c.h
EXTRA_OBJS += $(OUTPUT)/output/profile/pprof.pb-c.o

$(OUTPUT)/%.pb-c.c $(OUTPUT)/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	$(PROTOC_C) --c_out=$(OUTPUT) $<

$(OUTPUT)/output/profile/pprof.pb-c.o: $(OUTPUT)/output/profile/pprof.pb-c.c $(OUTPUT)/.compile
	$(COMPILE) -c -o $@ $<
endif
