# SPDX-License-Identifier: GPL-2.0

INSTALL_TARGETS += install-rules

install-rules:
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(datadir)/bloodtest" output/prometheus/bloodtest.rules.yml
