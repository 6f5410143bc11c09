# The programs behind scripts/bench. Each tests/bench/NAME.c becomes $(BUILD)/tests/bench/NAME.
BENCH_SOURCES := $(wildcard tests/bench/*.c)
BENCH_PROGRAMS := $(BENCH_SOURCES:%.c=$(BUILD)/%)
SCRIPTS += tests/bench/disk-models

.PHONY: bench-programs

bench-programs: $(BENCH_PROGRAMS)

$(BENCH_PROGRAMS): %: %.o $(BUILD)/contest.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES)
