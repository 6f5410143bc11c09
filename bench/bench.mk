# The programs behind scripts/bench. Each bench/NAME.c becomes $(BUILD)/bench/NAME.
BENCH_SOURCES := $(wildcard bench/*.c)
BENCH_PROGRAMS := $(BENCH_SOURCES:%.c=$(BUILD)/%)
BENCH_TIDIED := $(addprefix tidy/,$(BENCH_SOURCES))
SCRIPTS += $(wildcard bench/*.bash) bench/disk-models

.PHONY: bench-programs bench-lint bench-format $(BENCH_TIDIED)

bench-programs: $(BENCH_PROGRAMS)

# From an archive, each program takes only the objects that it calls, and loads only their libraries.
$(BUILD)/bench/contest.a: $(filter-out %/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) qcs $@ $^

$(BENCH_PROGRAMS): %: %.o $(BUILD)/bench/contest.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES)

lint: bench-lint
bench-lint: $(BENCH_TIDIED)
	clang-format --dry-run --Werror $(BENCH_SOURCES)

$(BENCH_TIDIED): tidy/%: | libraries
	nice clang-tidy --quiet $* -- $(LANGUAGE)

format: bench-format
bench-format:
	@clang-format -i $(BENCH_SOURCES)

-include $(BENCH_SOURCES:%.c=$(BUILD)/%.d)
