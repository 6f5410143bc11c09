/* Sizes, durations, words, text, and the kernel's files. */
#include "tests/unit/support.h"

#include <string.h>
#include <unistd.h>

#include "harness/guest/channel.h"
#include "harness/proc/logtail.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/hierarchy.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

static char *random_text(gsl_rng *rng, const char *alphabet)
{
	const size_t length = rng_below(rng, 12);
	char *text = xcalloc(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[rng_below(rng, strlen(alphabet))];
	return text;
}

TEST(sizes_read_in_every_usual_spelling)
{
	const char *const spellings[] = { "1.5G",   "1.5g",	   "1.5GiB",	      "1.5 gb",
					  " 1536M", "1536mib\r\n", "1572864k",	      "1610612736",
					  "1.5Gi",  "1.5 GBytes",  "1610612736 bytes" };
	struct error err;
	uint64_t bytes;

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		assert_succeeds(parse_size(spellings[i], &bytes, &err));
		assert_int_equal(bytes, 1610612736);
	}
}

TEST(what_is_no_size_is_refused)
{
	const char *const bad[] = {
		"", "G", "-1G", "1,5G", "1e3", "0x10", "1.5", "1GG", "nan", "."
	};
	struct error err;
	uint64_t bytes;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_fails_with(parse_size(bad[i], &bytes, &err), "is not a size");
	assert_fails_with(parse_size("99999999999999999999T", &bytes, &err), "too large");
}

TEST(any_size_survives_printing)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct error err;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		const uint64_t size = (uint64_t)rng_below(rng, 1 << 20) << rng_below(rng, 30);
		uint64_t back;

		assert_succeeds(parse_size(size_exact(size).text, &back, &err));
		assert_int_equal(back, size);
	}
}

TEST(durations_and_counts)
{
	struct error err;
	uint64_t count;
	int64_t ns;

	assert_succeeds(parse_duration("250MS", &ns, &err));
	assert_int_equal(ns, 250 * NS_PER_MS);
	assert_succeeds(parse_duration("1.5m", &ns, &err));
	assert_int_equal(ns, 90 * NS_PER_S);
	assert_succeeds(parse_duration(".5", &ns, &err));
	assert_int_equal(ns, 500 * NS_PER_MS);
	assert_fails_with(parse_count("-1", 0, UINT64_MAX, &count, &err), "whole number");
	assert_fails_with(parse_count("3x", 1, 9, &count, &err), "from 1 to 9");
	assert_string_equal(duration_about(185 * NS_PER_S).text, "3m05s");
	assert_string_equal(size_about(1000 * MIB).text, "0.977G");
}

TEST(durations_read_in_every_usual_spelling)
{
	const char *const spellings[] = {
		"5400",	    "1.5H",    "1h30m",	   "90 mins", " 1 hour 30 Minutes\r",
		"1h29m60s", "0.0625d", "5400000ms"
	};
	const char *const bad[] = { "",	    "h",    "1h30", "30m1h", "1m1m",
				    "1:30", "1,5h", "-1s",  "1 week" };
	struct error err;
	int64_t ns;

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		assert_succeeds(parse_duration(spellings[i], &ns, &err));
		assert_int_equal(ns, 5400 * NS_PER_S);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_fails_with(parse_duration(bad[i], &ns, &err), "is not a duration");
	assert_fails_with(parse_duration("14 days", &ns, &err), "the limit is 13 days");
}

TEST(any_words_survive_quoting)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct error err;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		AUTO_STRV struct strv words = { 0 };
		AUTO_STRV struct strv back = { 0 };
		AUTO_FREE char *line = NULL;

		for (uint32_t n = rng_below(rng, 4); n > 0; n--)
			strv_take(&words, random_text(rng, "ab '\"\\$*\n;-"));
		line = strv_join_words(&words);
		assert_succeeds(strv_split_words(&back, line, &err));
		assert_int_equal(back.count, words.count);
		for (size_t k = 0; k < words.count; k++)
			assert_string_equal(back.items[k], words.items[k]);
	}
}

TEST(any_bytes_become_valid_and_harmless_text)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	assert_taken_equal(text_printable("caf\xc3\xa9\n\x1b[2J\xff"),
			   "caf\xc3\xa9\\x0a\\x1b[2J\\xff");
	for (int i = 0; i < PROPERTY_CASES; i++) {
		AUTO_FREE char *raw =
			random_text(rng, "a\n\x1b\x80\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xff");
		AUTO_FREE char *text = text_printable(raw);
		json_auto_t *string = json_string(text);

		assert_non_null(string);
		assert_null(strpbrk(text, "\n\x1b"));
	}
}

TEST(block_statistics_of_any_length)
{
	const struct device_counters old = blockdev_parse_counters(" 1 2 30 4 5 6 70 8 9 10 11");
	const struct device_counters new =
		blockdev_parse_counters("1 2 30 4 5 6 70 8 9 10 11 12 13 14 15 16 17\n");

	assert_int_equal(old.read_bytes, 30 * 512);
	assert_int_equal(old.written_bytes, 70 * 512);
	assert_int_equal(old.in_flight, 9);
	assert_memory_equal(&old, &new, offsetof(struct device_counters, flushes));
	assert_int_equal(old.flushes, UNKNOWN);
	assert_int_equal(new.flushes, 16);
	assert_int_equal(blockdev_parse_counters("").written_bytes, UNKNOWN);
}

TEST(a_process_name_cannot_shift_the_fields)
{
	struct process_stat stat;

	assert_true(
		proctree_parse_stat("7 (a) S 1 (b) R 42 7 7 0 -1 0 1 2 3 4 50 60 70 80 20", &stat));
	assert_int_equal(stat.parent, 42);
	assert_int_equal(stat.own_ticks[1], 60);
	assert_int_equal(stat.reaped_ticks[0], 70);
	assert_int_equal(stat.faults.minor, 1 + 2);
	assert_int_equal(stat.faults.major, 3 + 4);
	assert_false(proctree_parse_stat("7 (a) S 1", &stat));
}

TEST(cgroup_membership_and_keyed_files)
{
	const char *text = "4:cpu,cpuacct:/a:b\n3:name=systemd:/c\n0::/d\n";

	assert_taken_equal(hierarchy_membership(text, "cpuacct"), "/a:b");
	assert_taken_equal(hierarchy_membership(text, NULL), "/d");
	assert_null(hierarchy_membership(text, "memory"));
	assert_int_equal(keyed_number("nr_dirty_threshold 5\nnr_dirty 7\n", "nr_dirty"), 7);
	assert_int_equal(keyed_number("MemTotal:   12 kB\n", "MemTotal"), 12);
	assert_int_equal(keyed_number("a 1\n", "b"), UNKNOWN);
}

TEST(a_log_keeps_its_last_lines)
{
	static struct logtail tail;
	AUTO_FREE char *text = NULL;

	assert_null(logtail_text(&tail));
	for (int i = 1; i <= 5000; i++) {
		AUTO_FREE char *line = xprintf("line %d\n", i);

		logtail_add(&tail, line, strlen(line));
	}
	text = logtail_text(&tail);
	assert_true(text_starts(text, "  | line 4981\n"));
	assert_string_equal(strrchr(text, '|'), "| line 5000");
}

TEST(kernel_messages_that_mean_trouble)
{
	bool trouble;

	assert_taken_equal(kmsg_parse("4,9,1,-;WARNING: CPU: 0; x\n KEY=1\n", &trouble),
			   "WARNING: CPU: 0; x");
	assert_true(trouble);
	assert_taken_equal(kmsg_parse("2,9,1,-;EXT4-fs error\n", &trouble), "EXT4-fs error");
	assert_true(trouble);
	assert_taken_equal(kmsg_parse("4,9,1,-;reiserfs is deprecated\n", &trouble),
			   "reiserfs is deprecated");
	assert_false(trouble);
}

TEST(messages_arrive_whole_however_the_bytes_come)
{
	static const char bytes[] = "\n{\"n\":0}\n\n\n{\"n\":1,\"text\":\"a\\nb\"}\n{\"n\":2}\n\n";
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct error err;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		struct channel channel = { 0 };
		int64_t taken = 0;
		json_t *message;
		int ends[2];

		assert_int_equal(pipe(ends), 0);
		channel.fd = ends[0];
		for (size_t sent = 0, size; sent < strlen(bytes); sent += size) {
			size = 1 + rng_below(rng, strlen(bytes) - sent);
			assert_int_equal(fd_write_all(ends[1], bytes + sent, size), 0);
			assert_true(channel_fill(&channel));
			for (; channel_take(&channel, &message, &err) == 0 && message;
			     json_decref(message))
				assert_int_equal(get_counter(message, "n"), taken++);
		}
		assert_int_equal(taken, 3);
		close(ends[1]);
		channel_close(&channel);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_read_in_every_usual_spelling),
		cmocka_unit_test(what_is_no_size_is_refused),
		cmocka_unit_test(any_size_survives_printing),
		cmocka_unit_test(durations_and_counts),
		cmocka_unit_test(durations_read_in_every_usual_spelling),
		cmocka_unit_test(any_words_survive_quoting),
		cmocka_unit_test(any_bytes_become_valid_and_harmless_text),
		cmocka_unit_test(block_statistics_of_any_length),
		cmocka_unit_test(a_process_name_cannot_shift_the_fields),
		cmocka_unit_test(cgroup_membership_and_keyed_files),
		cmocka_unit_test(a_log_keeps_its_last_lines),
		cmocka_unit_test(kernel_messages_that_mean_trouble),
		cmocka_unit_test(messages_arrive_whole_however_the_bytes_come),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
