# SPDX-License-Identifier: GPL-2.0

obj-y += pages_kunit.o
obj-y += format_kunit.o
obj-y += checkup_kunit.o
obj-y += cpu_kunit.o
obj-y += books_kunit.o
