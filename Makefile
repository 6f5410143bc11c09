PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := $(shell scripts/deps --libraries)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla
STRICT := -Wconversion -Wsign-conversion -Wstrict-prototypes -Wmissing-prototypes \
	  -Wold-style-definition -Wcast-qual -Wwrite-strings -Wdouble-promotion
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Library headers count as system headers, so that only our code is warned about.
# GLib must not deprecate a call whose successor is newer than the oldest GLib that contest takes.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. \
	    -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 \
	    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES)))
LIBRARIES = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lcsv

SOURCES := $(wildcard lib/*/*.c kernels/*.c kernels/*/*.c loads/*.c harness/*/*.c harness/*/*/*.c)
# User-Mode Linux loads these, so they are built as a library, which the program embeds.
LOADED := harness/engine/uml_preload.c harness/engine/uml_clock.c
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(LOADED),$(SOURCES)))
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNITS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TEST_SOURCES := $(wildcard tests/*/*.c)
HEADERS := $(wildcard lib/*/*.h kernels/*.h kernels/*/*.h loads/*.h harness/*/*.h harness/*/*/*.h tests/*/*.h)
SCRIPTS := .ci/run tests/layers tests/run tests/apart tests/e2e/watched tests/e2e/await-device tests/e2e/guest-as-host tests/frozen/regenerate \
	   $(filter-out scripts/packaging,$(wildcard scripts/*)) \
	   $(wildcard tests/*/*.bats tests/*/*.bash)
TIDIED := $(addprefix tidy/,$(SOURCES) $(TEST_SOURCES))

.PHONY: all install units sanitized-program sanitized lint lint-scripts lint-source format clean libraries $(TIDIED)
.SECONDARY:

all: $(BUILD)/contest

libraries:
	@PKG_CONFIG='$(PKG_CONFIG)' scripts/deps --check

$(BUILD)/contest: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# The assembler embeds these, so -MMD does not see them.
$(BUILD)/harness/format/html/html.o: harness/format/html/style.css
$(BUILD)/harness/engine/uml.o: $(BUILD)/uml_preload.so
$(BUILD)/harness/engine/uml.o: private LANGUAGE += -DBUILD_DIRECTORY='"$(BUILD)"'

$(BUILD)/uml_preload.so: $(LOADED) harness/engine/uml_clock.h | libraries
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(STRICT) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) \
		-shared -fPIC -s -Wl,-z,now -o $@ $(filter %.c,$^) -lm

$(BUILD)/tests/%.o: STRICT :=
$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(STRICT) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# From an archive, a test program takes only the objects that it calls, and loads only their libraries.
$(BUILD)/contest.a: $(filter-out %/main.o,$(OBJECTS))
	$(RM) $@
	$(AR) qcsT $@ $^

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/tests/unit/support.o $(BUILD)/contest.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES) $(shell $(PKG_CONFIG) --libs cmocka)

include scripts/packaging/install.mk

units: $(UNITS)

sanitized-program:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-Og -g1 $(SANITIZE)' all

sanitized: sanitized-program
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-Og -g1 $(SANITIZE)' units

lint: lint-scripts lint-source $(TIDIED)

lint-scripts:
	shellcheck -x $(SCRIPTS)

# Versions lay out macros' bodies differently. The later ones can leave them alone, and are told to.
KEEP_MACROS := --style='{BasedOnStyle: InheritParentConfig, SkipMacroDefinitionBody: true}'
CLANG_FORMAT = clang-format $(if $(shell clang-format --dump-config | grep SkipMacroDef),$(KEEP_MACROS))

lint-source: | libraries
	tests/layers
	$(CLANG_FORMAT) --dry-run --Werror $(SOURCES) $(TEST_SOURCES) $(HEADERS)

# Given the warning flags, clang-tidy also reports clang's warnings, outside system macros.
# Those of gcc fail the build that scripts/test makes.
# Each file needs its own process: version 14 misses va_start in any file after the first.
# The analyzer follows each function's paths for this many steps. Its own 225000 take five times as long.
ANALYZER_NODES ?= 15000
tidy/tests/%: STRICT :=
$(TIDIED): tidy/%: | libraries
	nice clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) $(STRICT) \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format:
	@$(CLANG_FORMAT) -i $(SOURCES) $(TEST_SOURCES) $(HEADERS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(TEST_SOURCES:%.c=$(BUILD)/%.d)

include tests/tests.mk tests/fuzz/fuzz.mk
include tests/bench/bench.mk
