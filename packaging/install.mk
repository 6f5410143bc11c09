# Installing, the man page, the source tarball and the Debian package.

VERSION := $(shell packaging/version)
TARBALL := $(BUILD)/contest-$(VERSION).tar.gz
SCRIPTS += $(addprefix packaging/,completion.bash deb dist install manpage source-date version)

.PHONY: install uninstall man dist deb test-package

# Through the environment, where no character of a path needs quoting.
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)
install uninstall: export INSTALL_PREFIX = $(PREFIX)

install: $(BUILD)/contest
	packaging/install $<

uninstall:
	packaging/install --remove

man: $(BUILD)/contest
	packaging/manpage $< >$(BUILD)/contest.1

dist:
	packaging/dist $(TARBALL)

deb: dist
	packaging/deb $(TARBALL)

test-package: deb
	PACKAGES_IN=$(abspath $(BUILD)) tests/apart bats --timing tests/package
