/* The disk models give the figures of the real drives, by the mechanisms that their keys name. */
#include "tests/unit/simulated_fio.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/disk/model.h"
#include "lib/util/text.h"

#define MOST_STREAMS 4
/* What a fast host takes between two requests. */
#define GAP_NS (4 * NS_PER_US)

static uint64_t size_of(const char *text)
{
	uint64_t bytes = 0;
	struct error err;

	assert_succeeds(parse_size(text, &bytes, &err));
	return bytes;
}

/* `text` is as in tests/bench/drives.txt. Returns the first stream, until the next call. */
static const struct stream *measure(const char *disk, const char *text)
{
	static struct stream streams[MOST_STREAMS];
	const struct disk_model *model = &disk_spec_of(disk)->model;
	AUTO_STRV struct strv words = { 0 };
	size_t count = 0;

	strv_split(&words, text, "+/");
	for (char **word = words.items; word < words.items + words.count; word += 6) {
		const uint64_t bytes = size_of(word[1]);
		const uint64_t split = min_u64(bytes, model->max_request_bytes);

		streams[count++] = (struct stream){
			.operation = strstr(word[0], "write") ? DISK_WRITE : DISK_READ,
			.random = strstr(word[0], "rand"),
			.block_bytes = split,
			.depth = size_of(word[2]) * (bytes / split),
			.flush_every = model->cache_bytes ? size_of(word[3]) : 0,
			.start_bytes = size_of(word[4]),
			.span_bytes = size_of(word[5]),
			.gap_ns = GAP_NS,
		};
	}
	if (model->rotating)
		streams_run(model, streams, count, 24 * NS_PER_S);
	else
		streams_run(model, streams, count,
			    streams[count - 1].flush_every ? 8 * NS_PER_S : NS_PER_S / 8);
	return streams;
}

static double figure_of(const struct stream *stream, const char *name)
{
	if (text_is(name, "iops"))
		return stream->iops;
	if (text_is(name, "MB/s"))
		return stream->rate / 1e6;
	return text_is(name, "p99_ms") ? stream->p99_ms : stream->flush_ms;
}

TEST(every_figure_of_a_real_drive_is_met)
{
	FILE *table = fopen("tests/bench/drives.txt", "re");
	char line[256];
	int rows = 0;
	int misses = 0;

	assert_non_null(table);
	while (fgets(line, sizeof(line), table)) {
		AUTO_STRV struct strv words = { 0 };
		double value;
		bool mixed;

		if (*line == '#')
			continue;
		strv_split(&words, line, " ");
		value = figure_of(measure(words.items[0], words.items[1]), words.items[2]);
		mixed = strchr(words.items[1], '+');
		rows++;
		if (value >= strtod(words.items[3], NULL) * (mixed ? 1 / 1.5 : 0.85) &&
		    value <= strtod(words.items[4], NULL) * (mixed ? 1.5 : 1.15))
			continue;
		print_error("the model gives %g for %s", value, line);
		misses++;
	}
	fclose(table);
	assert_true(rows >= 35);
	assert_int_equal(misses, 0);
}

TEST(only_a_drive_that_reorders_gains_from_a_deep_queue)
{
	const double one = measure("nearline", "randread/4K/1/0/0/0")->iops;

	assert_near(measure("nearline:patience=0", "randread/4K/32/0/0/0")->iops, one, one / 50);
	assert_true(measure("nearline", "randread/4K/8/0/0/0")->iops > 1.5 * one);
}

TEST(a_read_beside_a_stream_is_passed_over_for_the_patience_and_no_longer)
{
	static const char *const mixes[] = { "randread/4K/1/0/0/0+write/1M/4/0/0/0",
					     "randread/4K/1/0/0/0+read/1M/4/0/0/0" };

	for (size_t i = 0; i < COUNT_OF(mixes); i++)
		assert_in_range(measure("nearline:patience=300ms", mixes[i])->max_ms, 300, 340);
}

TEST(a_drive_that_follows_streams_keeps_most_of_its_rate_for_two_readers)
{
	static const char readers[] = "read/128K/1/0/0/0+read/128K/1/0/100G/0";

	assert_true(2 * measure("nearline", readers)->rate > 0.6 * 269e6);
	assert_true(2 * measure("nearline:streams=0", readers)->rate < 0.1 * 269e6);
}

TEST(without_a_media_cache_a_flush_seeks_to_every_write)
{
	assert_true(measure("nearline:media_cache=0", "randwrite/4K/1/64/0/0")->flush_ms > 64 * 4);
}

TEST(a_block_that_is_written_again_takes_no_more_of_the_cache)
{
	assert_true(measure("hdd", "write/4K/1/0/0/4K")->max_ms < 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_figure_of_a_real_drive_is_met),
		cmocka_unit_test(only_a_drive_that_reorders_gains_from_a_deep_queue),
		cmocka_unit_test(
			a_read_beside_a_stream_is_passed_over_for_the_patience_and_no_longer),
		cmocka_unit_test(
			a_drive_that_follows_streams_keeps_most_of_its_rate_for_two_readers),
		cmocka_unit_test(without_a_media_cache_a_flush_seeks_to_every_write),
		cmocka_unit_test(a_block_that_is_written_again_takes_no_more_of_the_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
