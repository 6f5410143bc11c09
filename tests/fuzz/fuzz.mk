# "make fuzz" runs each fuzzer in turn under ASan and UBSan, and "make fuzz-NAME" runs one.
# The inputs that it learns from, and any that fail, stay in $(BUILD)/fuzz/NAME/. To try one again:
#     build/fuzz/tests/fuzz/fuzz_NAME FILE
FUZZ_SECONDS ?= 300
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g1 $(SANITIZE) -fsanitize=fuzzer-no-link
FUZZ_CAPS := -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=256
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SEEDS_results := $(BUILD)/fuzz/results/seeds
FUZZ_SEEDS_planfile := plans

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)

fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	$(MAKE) CC='$(FUZZ_CC)' BUILD=$(BUILD)/fuzz STRICT= CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZERS:%=$(BUILD)/fuzz/tests/fuzz/fuzz_%)

# Real files are too long to be tried quickly, so each is cut down to a few samples of a few rows.
.PHONY: fuzz-results-seeds
fuzz-results: fuzz-results-seeds
fuzz-results-seeds:
	mkdir -p $(FUZZ_SEEDS_results)
	for file in tests/fixtures/*.jsonl results/published/*.jsonl; do \
		jq -cs -f tests/fuzz/shorten.jq $$file >$(FUZZ_SEEDS_results)/$${file##*/} || exit; \
	done

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	mkdir -p $(BUILD)/fuzz/$*/corpus
	cd $(BUILD)/fuzz/$* && nice ../tests/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) $(FUZZ_CAPS) \
		-entropic_scale_per_exec_time=1 -print_final_stats=1 corpus $(abspath tests/fuzz/seeds/$* $(FUZZ_SEEDS_$*))

$(BUILD)/tests/fuzz/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/fuzz/support.o $(BUILD)/contest.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)
