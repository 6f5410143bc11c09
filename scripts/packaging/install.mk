# Installing, the man page, the source tarball and the Debian package.

VERSION := $(shell scripts/packaging/version)
TARBALL := $(BUILD)/contest-$(VERSION).tar.gz
SCRIPTS += $(addprefix scripts/packaging/,completion.bash deb dist install manpage source-date version)

.PHONY: install uninstall man dist deb test-package test-readme

# Through the environment, where no character of a path needs quoting.
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)
install uninstall: export INSTALL_PREFIX = $(PREFIX)

install: $(BUILD)/contest
	scripts/packaging/install $<

uninstall:
	scripts/packaging/install --remove

man: $(BUILD)/contest
	scripts/packaging/manpage $< >$(BUILD)/contest.1

dist:
	scripts/packaging/dist $(TARBALL)

deb: dist
	scripts/packaging/deb $(TARBALL)

test-package: deb
	PACKAGES_IN=$(abspath $(BUILD)) tests/apart bats --timing --filter-tags '!readme' tests/package

test-readme:
	tests/apart bats --timing --filter-tags readme tests/package
