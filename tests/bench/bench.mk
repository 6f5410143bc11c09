# The programs behind scripts/bench. Each tests/bench/NAME.c becomes $(BUILD)/tests/bench/NAME.
BENCH_SOURCES := $(wildcard tests/bench/*.c)
BENCH_PROGRAMS := $(BENCH_SOURCES:%.c=$(BUILD)/%)
SCRIPTS += tests/bench/disk-models

.PHONY: bench-programs

bench-programs: $(BENCH_PROGRAMS)

# From an archive, each program takes only the objects that it calls, and loads only their libraries.
$(BUILD)/tests/bench/contest.a: $(filter-out %/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) qcs $@ $^

$(BENCH_PROGRAMS): %: %.o $(BUILD)/tests/bench/contest.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES)
