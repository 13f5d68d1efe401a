// SPDX-License-Identifier: GPL-2.0
/* Apart from the rest, since libiberty's headers declare an xrealloc() of their own. */
#include <stddef.h>

#include "capture/symbols/demangle.h"

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>

/* Rust goes first, since its older symbols are also valid C++. */
char *demangle(const char *name)
{
	return rust_demangle(name, DMGL_NO_OPTS) ?: cplus_demangle_v3(name, DMGL_NO_OPTS);
}
#else
char *demangle(const char *name)
{
	return NULL;
}
#endif
