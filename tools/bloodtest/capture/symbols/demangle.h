/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOODTEST_DEMANGLE_H
#define BLOODTEST_DEMANGLE_H

/* A C++ or Rust name as it was written, less its parameters, to be freed; or NULL. */
char *demangle(const char *name);

#endif
