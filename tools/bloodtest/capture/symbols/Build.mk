# SPDX-License-Identifier: GPL-2.0
# Both libraries are optional: NO_LIBELF=1 and NO_LIBIBERTY=1 leave them out.

# Gives "y" if the header can be included, and the build is not a static one.
optional_header = $(if $(STATIC),,$(shell $(CC) $(CPPFLAGS) $(EXTRA_CFLAGS) -E -include $(1) \
					  -x c /dev/null >/dev/null 2>&1 && echo y))

# libelf is loaded when it is needed, not linked.
ifeq ($(NO_LIBELF)$(call optional_header,gelf.h),y)
DEFINES += -DHAVE_LIBELF
LIBS += -ldl
else
SRCS := $(filter-out $(addprefix capture/symbols/,binary.c debug.c find.c libelf.c symtab.c),$(SRCS))
endif

ifeq ($(NO_LIBIBERTY)$(call optional_header,libiberty/demangle.h),y)
DEFINES += -DHAVE_LIBIBERTY
LIBS += -liberty
endif
