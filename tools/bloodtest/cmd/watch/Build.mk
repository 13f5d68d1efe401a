# SPDX-License-Identifier: GPL-2.0

unitdir ?= $(prefix)/lib/systemd/system
INSTALL_TARGETS += install-unit

install-unit:
	sed 's|@bindir@|$(bindir)|' cmd/watch/bloodtest-watch.service.in | \
		$(INSTALL) -D -m 644 /dev/stdin "$(DESTDIR)$(unitdir)/bloodtest-watch.service"
