# The parts of "make test", and the slow suites that stay outside it.
bats_tagged = $(shell grep -l '^. bats .*_tags=.*$(1)' tests/e2e/*.bats tests/faults/*.bats)
ALL_SANITIZED := $(shell grep -l '^. bats file_tags=.*sanitized' tests/e2e/*.bats tests/faults/*.bats)
# The longest start first.
LONGEST := $(patsubst %,tests/e2e/%.bats,lost_guests clock disks qemu guests)
UNHURRIED := $(addprefix unhurried/,$(LONGEST) \
	       $(filter-out $(LONGEST) $(ALL_SANITIZED),$(call bats_tagged,unhurried)))
SANITIZED := $(addprefix sanitized/,$(filter $(call bats_tagged,unhurried),$(call bats_tagged,sanitized)))
# Unit tests run under the sanitizers. One that leaves out its slow cases there runs without them too.
UNSANITIZED_UNITS := $(patsubst %.c,$(BUILD)/%,$(shell grep -l __SANITIZE_ADDRESS__ $(UNIT_SOURCES)))

.PHONY: test test-start test-units test-unhurried test-faults test-cluster test-kernels $(UNHURRIED) $(SANITIZED)

test-start:
	rm -rf $(BUILD)/tap

# These time nothing, so they may run beside each other and beside the linters.
test-units: test-start sanitized $(UNSANITIZED_UNITS)
	tests/run $(BUILD) units

test-unhurried: $(UNHURRIED) $(SANITIZED)

$(UNHURRIED): unhurried/%: test-start all
	tests/run $(BUILD) unhurried $*

$(SANITIZED): sanitized/%: test-start sanitized-program
	tests/run $(BUILD) sanitized $*

test: test-unhurried test-units
	tests/run $(BUILD) timed
	tests/run $(BUILD) alone
	tests/run $(BUILD) summary

test-faults: all
	FAULTS=all CONTEST=$(abspath $(BUILD))/contest bats --timing tests/faults

test-kernels: all
	CONTEST=$(abspath $(BUILD))/contest bats --timing tests/kernels

test-cluster: all
	CONTEST=$(abspath $(BUILD))/contest unshare --net sh -c \
		'ip link set lo up && exec tests/apart bats --timing tests/cluster'
