/* The disk models take the time that their parameters say, and their keys read and print. */
#include "tests/unit/simulated_fio.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK (4 * KIB)
#define MODELS_END (disk_models + disk_models_count)
#define TURN_NS (60e9 / 7200)
#define assert_within(value, expected, share) assert_near(value, expected, (expected) * (share))

/* A drive and its one user, who waits for each request. */
struct rig {
	struct disk_model model;
	struct drive drive;
	int64_t now_ns;
};

static struct rig drive_of(const char *name, const char *keys)
{
	struct rig rig = { .model = *disk_model_find(name) };
	struct error err;

	assert_succeeds(disk_model_set(&rig.model, keys, &err));
	return rig;
}

static int64_t wait_for(struct rig *rig, struct drive_request request)
{
	const int64_t start_ns = request.arrival_ns = rig->now_ns;

	rig->drive.model = &rig->model;
	drive_submit(&rig->drive, &request);
	while (!drive_take_done(&rig->drive, rig->now_ns))
		rig->now_ns = drive_next_ns(&rig->drive);
	return rig->now_ns - start_ns;
}

static int64_t read_ns(struct rig *rig, uint64_t offset, uint64_t bytes)
{
	return wait_for(rig, (struct drive_request){ DISK_READ, offset, bytes, 0, 0 });
}

static int64_t write_ns(struct rig *rig, uint64_t offset, uint64_t bytes)
{
	return wait_for(rig, (struct drive_request){ DISK_WRITE, offset, bytes, 0, 0 });
}

static int64_t flush_ns(struct rig *rig)
{
	return wait_for(rig, (struct drive_request){ .operation = DISK_FLUSH });
}

/* Requests a second, over about 8,000 of them. A span of 0 makes them sequential. */
static double rate_of(struct rig rig, enum disk_operation operation, uint64_t bytes, size_t depth,
		      uint64_t span_bytes, int64_t gap_ns)
{
	struct stream stream = {
		operation, span_bytes, bytes, depth, .span_bytes = span_bytes, .gap_ns = gap_ns
	};
	const int64_t each_ns = span_bytes ? disk_model_random_read_ns(&rig.model, span_bytes) :
					     disk_time_for(bytes, disk_model_read_rate(&rig.model));

	streams_run(&rig.model, &stream, 1, 8000 * each_ns);
	return stream.iops;
}

static double random_rate(const char *name, enum disk_operation operation, size_t depth)
{
	return rate_of(drive_of(name, ""), operation, BLOCK, depth, GIB, 0);
}

static double sequential_rate(struct rig rig, enum disk_operation operation, size_t depth,
			      int64_t gap_ns)
{
	const uint64_t bytes = rig.model.max_request_bytes;

	return rate_of(rig, operation, bytes, depth, 0, gap_ns) * (double)bytes;
}

TEST(models_are_found_by_name)
{
	assert_string_equal(disk_model_find("IDE2002")->name, "ide2002");
	assert_null(disk_model_find("ide"));
	assert_null(disk_model_find(""));
}

TEST(keys_change_what_they_name)
{
	const struct rig drive = drive_of("ide2002", "rate=80M, Seek=12ms,cache=0,depth=8");

	assert_taken_equal(disk_model_text(&drive.model),
			   "capacity=115G,offset=0,depth=8,request=128K,cache=0,rate=80M,inner=48,"
			   "rpm=7200,seek=12ms,track_seek=1.2ms,settle=0.7ms,command=0.3ms,"
			   "bus=100000000,readahead=512K");
}

TEST(the_text_of_a_model_turns_a_plain_one_of_its_kind_into_it)
{
	for (const struct disk_model *row = disk_models; row < MODELS_END; row++) {
		const struct rig from = drive_of(row->name, "");
		AUTO_FREE char *text = disk_model_text(&from.model);
		const struct rig to = drive_of(row->rotating ? "ide2002" : "cloud", text);
		const size_t skip = offsetof(struct disk_model, rotating);

		assert_memory_equal((const char *)&to.model + skip, (const char *)row + skip,
				    sizeof(*row) - skip);
	}
}

TEST(times_read_back_to_the_nanosecond)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < 200; i++) {
		struct disk_model model = *disk_model_find("ssd");
		AUTO_FREE char *text = NULL;

		model.flush_ns = rng_below(rng, NS_PER_S) >> (i % 30);
		text = disk_model_text(&model);
		assert_int_equal(drive_of("ssd", text).model.flush_ns, model.flush_ns);
	}
}

TEST(bad_keys_are_refused_and_change_nothing)
{
	static const char *const cases[][3] = {
		{ "hdd", "speed=1M", "no key \"speed\"; its keys are capacity, offset, depth" },
		{ "ssd", "seek=1ms", "flush_tail and flush_delay" },
		{ "hdd", "iops=100", "streams and media_cache" },
		{ "hdd", "rate", "not KEY=VALUE" },
		{ "hdd", "rate=", "rate of the disk hdd: \"\" is not a size" },
		{ "hdd", "rate=0", "not a size from 100K to 64G" },
		{ "ssd", "write_rate=1", "neither 0 nor from 100K to 64G" },
		{ "hdd", "rate=1M,depth=3", "from 4 to 128" },
		{ "hdd", "seek=12", "not a time from 0ms to 1s" },
		{ "hdd", "request=5K", "multiple of 4K" },
		{ "hdd", "offset=1863G", "before its offset" },
		{ "hdd", "seek=0.5ms", "lower track_seek" },
		{ "ide2002", "rate=200M", "raise bus" },
		{ "ssd", "parallel=257", "from 1 to 256" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct disk_model *row = disk_model_find(cases[i][0]);
		AUTO_FREE char *before = disk_model_text(row);
		struct disk_model model = *row;
		struct error err;

		assert_fails_with(disk_model_set(&model, cases[i][1], &err), cases[i][2]);
		assert_taken_equal(disk_model_text(&model), before);
	}
}

TEST(seeks_have_the_published_times)
{
	static const struct {
		const char *name;
		int64_t next_track_ns;
	} drives[] = { { "ide2002", 1200000 }, { "hdd", 2400000 } };
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t i = 0; i < COUNT_OF(drives); i++) {
		const struct disk_model *model = disk_model_find(drives[i].name);
		const double stroke = (double)disk_position(model, model->capacity_bytes);
		double sum = 0;

		for (int n = 0; n < 50000; n++) {
			const double from = gsl_rng_uniform(rng);
			const double share = fabs(from - gsl_rng_uniform(rng));

			sum += (double)disk_seek_ns(model, llround(share * stroke));
		}
		assert_within(sum / 50000, (double)model->seek_ns, 0.005);
		assert_int_equal(disk_seek_ns(model, disk_turn_ns(model)), drives[i].next_track_ns);
		assert_int_equal(disk_seek_ns(model, disk_turn_ns(model) - 1), 0);
	}
}

TEST(random_requests_over_a_whole_drive_take_command_seek_and_half_a_turn)
{
	const struct rig drive = drive_of("ide2002", "cache=0");

	assert_within(1e3 / rate_of(drive, DISK_READ, BLOCK, 1, 115 * GIB, 0),
		      0.3 + 8.5 + 4.17 + 0.12, 0.015);
	assert_within(1e3 / rate_of(drive, DISK_WRITE, BLOCK, 1, 115 * GIB, 0),
		      0.3 + 9.2 + 4.17 + 0.12, 0.015);
}

TEST(random_reads_take_what_the_closed_form_gives)
{
	static const uint64_t spans[] = { 256 * MIB, 2 * GIB, 30 * GIB };

	for (const struct disk_model *row = disk_models; row < MODELS_END; row++)
		for (size_t i = 0; i < 2 * COUNT_OF(spans); i++) {
			const struct rig drive = drive_of(row->name, i % 2 ? "offset=30G" : "");

			assert_within(1e9 / rate_of(drive, DISK_READ, BLOCK, 1, spans[i / 2], 0),
				      (double)disk_model_random_read_ns(&drive.model, spans[i / 2]),
				      0.03);
		}
}

TEST(sequential_reads_get_the_closed_form_and_never_more)
{
	for (const struct disk_model *row = disk_models; row < MODELS_END; row++)
		for (size_t i = 0; i < 4; i++) {
			const struct rig drive = drive_of(row->name, i % 2 ? "offset=50G" : "");
			const double expected = (double)disk_model_read_rate(&drive.model);
			const double rate =
				sequential_rate(drive, DISK_READ, i < 2 && !row->dies ? 1 : 4, 0);

			assert_within(rate, expected, 0.01);
			assert_true(rate <= expected * 1.001);
		}
}

TEST(the_closed_form_knows_each_limit_on_the_rate)
{
	static const char *const limits[] = { "iops=100", "latency=50ms,depth=8",
					      "latency=50ms,parallel=2" };

	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		const struct rig drive = drive_of("cloud", limits[i]);

		assert_within(sequential_rate(drive, DISK_READ, drive.model.queue_depth, 0),
			      (double)disk_model_read_rate(&drive.model), 0.01);
	}
}

TEST(the_rate_falls_towards_the_inside)
{
	assert_within(sequential_rate(drive_of("ide2002", ""), DISK_READ, 1, 0), 48e6, 0.01);
	assert_within(sequential_rate(drive_of("ide2002", "offset=113G"), DISK_READ, 1, 0), 23.4e6,
		      0.01);
}

TEST(read_ahead_and_the_write_cache_save_a_turn_for_each_request)
{
	const struct rig with = drive_of("ide2002", "");
	const struct rig without = drive_of("ide2002", "readahead=0,cache=0");

	for (enum disk_operation operation = DISK_READ; operation <= DISK_WRITE; operation++) {
		const double rate = sequential_rate(with, operation, 1, 500 * NS_PER_US);

		assert_in_range(rate, 47.5e6, 48.01e6);
		assert_within(sequential_rate(without, operation, 1, 500 * NS_PER_US),
			      131072 / (131072 / 48e6 + TURN_NS / 1e9), 0.01);
	}
}

TEST(neighbours_that_arrive_swapped_still_get_the_media_rate)
{
	static struct drive_request requests[1000];

	for (const struct disk_model *row = disk_models; row < MODELS_END; row++)
		for (enum disk_operation operation = DISK_READ;
		     row->rotating && operation <= DISK_WRITE; operation++) {
			struct rig drive = drive_of(row->name, "");
			const uint64_t bytes = row->max_request_bytes;

			drive.drive.model = row;
			for (uint64_t i = 0; i < COUNT_OF(requests); i++) {
				requests[i] =
					(struct drive_request){ operation,
								(i % 10 < 8 ? i : i ^ 1) * bytes,
								bytes, drive.now_ns, 0 };
				drive_submit(&drive.drive, &requests[i]);
				while (i >= 3 && !drive_take_done(&drive.drive, drive.now_ns))
					drive.now_ns = drive_next_ns(&drive.drive);
			}
			while (drive_take_done(&drive.drive, INT64_MAX / 2))
				drive.now_ns = drive.drive.state.all_done_ns;
			flush_ns(&drive);
			assert_within(1000e9 * (double)bytes / (double)drive.now_ns,
				      (double)row->rate, 0.1);
		}
}

TEST(an_idle_drive_reads_only_so_far_ahead)
{
	struct rig drive = drive_of("ide2002", "");
	struct rig further;

	read_ns(&drive, 0, BLOCK);
	drive.now_ns += NS_PER_S;
	further = drive;
	assert_int_equal(read_ns(&drive, 512 * KIB, BLOCK), 300000 + 40960);
	assert_true(read_ns(&further, 512 * KIB + BLOCK, BLOCK) > 300000 + 85000);
}

TEST(the_write_cache_takes_a_burst_of_its_size_at_the_speed_of_the_bus)
{
	/* So slow a platter frees no room in the meantime. */
	struct rig drive = drive_of("ide2002", "rate=1M");

	for (uint64_t i = 0; i < 16; i++)
		assert_int_equal(write_ns(&drive, i * 128 * KIB, 128 * KIB), 300000 + 1310720);
	assert_true(write_ns(&drive, 2 * MIB, 128 * KIB) > 90 * NS_PER_MS);
	assert_within((double)flush_ns(&drive), 2e9, 0.01);
}

TEST(a_flush_waits_for_what_is_not_yet_written)
{
	struct rig drive = drive_of("ide2002", "");
	struct rig rested;

	assert_int_equal(flush_ns(&drive), 300000);
	for (uint64_t i = 0; i < 10; i++)
		write_ns(&drive, i % 2 ? i * MIB : 100 * GIB + i * MIB, BLOCK);
	assert_int_equal(drive.now_ns, 300000 + 10 * 340960);
	rested = drive;
	rested.now_ns += NS_PER_S;
	assert_int_equal(flush_ns(&rested), 300000);
	/* Each seek crosses most of the drive, in about 14.3 ms, and up to a turn follows. */
	assert_in_range(flush_ns(&drive), 10 * 14e6, 10 * (15e6 + TURN_NS));
	assert_int_equal(flush_ns(&drive), 300000);
}

TEST(a_sector_that_is_written_again_without_a_cache_comes_round_once_a_turn)
{
	struct rig drive = drive_of("hdd", "cache=0");

	write_ns(&drive, GIB, BLOCK);
	for (int i = 0; i < 3; i++)
		assert_near((double)write_ns(&drive, GIB, BLOCK), TURN_NS, 1);
}

TEST(a_read_waits_for_the_write_back_under_way_but_not_for_the_rest)
{
	struct rig drive = drive_of("ide2002", "");

	for (uint64_t i = 0; i < 10; i++)
		write_ns(&drive, 100 * GIB + i * GIB, BLOCK);
	/* The head goes in and comes back. */
	assert_in_range(read_ns(&drive, 0, BLOCK), 2 * 14e6 - 4e6, 2 * (15e6 + TURN_NS));
}

TEST(drives_that_do_not_rotate_give_their_published_figures)
{
	assert_within(random_rate("sdcard", DISK_READ, 4), 1500, 0.01);
	assert_within(random_rate("sdcard", DISK_WRITE, 4), 500, 0.01);
	assert_within(sequential_rate(drive_of("sdcard", ""), DISK_WRITE, 4, 0), 10e6, 0.01);
	assert_within(random_rate("cloud", DISK_READ, 1), 1000, 0.01);
	assert_within(random_rate("cloud", DISK_WRITE, 32), 3000, 0.01);
	assert_within(sequential_rate(drive_of("cloud", ""), DISK_WRITE, 4, 0), 125.0 * MIB, 0.01);
}

TEST(flushes_cost_an_ssd_time_only_if_it_has_a_cache)
{
	struct rig drive = drive_of("ssd", "flush_tail=0,flush_delay=0");

	assert_int_equal(write_ns(&drive, 0, BLOCK), 28000);
	assert_int_equal(flush_ns(&drive), 3100000);
	assert_int_equal(flush_ns(&drive), 0);
	drive = drive_of("ssd", "cache=0,flush_delay=0");
	assert_int_equal(write_ns(&drive, 0, BLOCK), 28000);
	assert_int_equal(flush_ns(&drive), 0);
}

/* A flush ends after every request before it, and before every later one that it holds back. */
static void check_order(const struct disk_model *model, const struct drive_request *requests,
			size_t last)
{
	for (size_t i = last > 64 ? last - 64 : 0; i < last; i++)
		if (requests[last].operation == DISK_FLUSH && model->rotating)
			assert_true(requests[i].done_ns <= requests[last].done_ns);
		else if (requests[i].operation == DISK_FLUSH &&
			 requests[i].arrival_ns <= requests[last].arrival_ns)
			assert_true(requests[i].done_ns <= requests[last].done_ns);
}

/* Reads and writes have separate parts of the drive, and no sector is read twice. */
static void check_mixed_requests(struct rig rig, gsl_rng *rng)
{
	static struct drive_request requests[PROPERTY_CASES];
	const struct disk_model *model = rig.drive.model = &rig.model;
	const struct disk_state *state = &rig.drive.state;
	uint64_t next[] = { [DISK_READ] = 0, [DISK_WRITE] = 25 * GIB, [DISK_FLUSH] = 0 };
	double moved_bytes = model->rotating ? -(double)model->cache_bytes : 0;
	size_t submitted = 0;
	int64_t transfers = 0;

	for (size_t finished = 0; finished < PROPERTY_CASES; finished++) {
		const struct drive_request *done;

		while (submitted < PROPERTY_CASES && submitted <= finished + rng_below(rng, 32)) {
			const enum disk_operation operation =
				rng_below(rng, 200) ? rng_below(rng, 3) > 0 : DISK_FLUSH;
			const uint64_t bytes =
				operation == DISK_FLUSH ? 0 : BLOCK << rng_below(rng, 9);

			next[operation] += rng_below(rng, 2) ? rng_below(rng, 4000) * BLOCK : 0;
			requests[submitted] = (struct drive_request){ operation, next[operation],
								      bytes, rig.now_ns, 0 };
			drive_submit(&rig.drive, &requests[submitted++]);
			next[operation] += bytes;
		}
		while (!(done = drive_take_done(&rig.drive, rig.now_ns))) {
			assert_in_range(drive_next_ns(&rig.drive), rig.now_ns + 1, NO_DEADLINE - 1);
			rig.now_ns = drive_next_ns(&rig.drive);
		}
		assert_in_range(done->done_ns, done->arrival_ns + (done->length_bytes > 0),
				rig.now_ns);
		assert_true(state->dirty_bytes + state->writing_bytes <= model->cache_bytes);
		assert_true(state->dirty_count <= (model->runs ? model->runs : 64));
		moved_bytes += (double)done->length_bytes;
		transfers += done->length_bytes > 0;
		assert_true(moved_bytes <= (double)rig.now_ns * (double)model->rate / 1e9);
		assert_true(model->rotating || transfers * NS_PER_S <= rig.now_ns * model->iops);
		if (rng_below(rng, 50) == 0)
			rig.now_ns += rng_below(rng, 20 * NS_PER_MS);
	}
	for (size_t i = 0; i < PROPERTY_CASES; i++)
		check_order(model, requests, i);
}

TEST(no_mix_of_requests_ends_early_passes_a_cap_or_a_flush_or_overfills_the_cache)
{
	static const char *const keys[] = { "", "cache=0", "cache=12K", "cache=1G,request=64K",
					    "rate=100K" };
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (const struct disk_model *row = disk_models; row < MODELS_END; row++)
		for (size_t i = 0; i < COUNT_OF(keys); i++)
			check_mixed_requests(drive_of(row->name, keys[i]), rng);
}

TEST(only_a_model_that_outruns_a_guest_needs_a_faster_cpu)
{
	for (const struct disk_model *row = disk_models; row < MODELS_END; row++)
		assert_int_equal(disk_model_cpu_speed(row), row == disk_model_find("nvme") ? 128 :
							    row == disk_model_find("ssd")  ? 32 :
											     1);
}

TEST(the_largest_and_slowest_drive_does_not_overflow)
{
	struct rig drive = drive_of("hdd", "capacity=64T,rate=100K,inner=10,readahead=64M");

	/* 10 s for the data at 10K a second. */
	assert_within((double)read_ns(&drive, 65535 * GIB, 100 * KIB), 10e9, 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(models_are_found_by_name),
		cmocka_unit_test(keys_change_what_they_name),
		cmocka_unit_test(the_text_of_a_model_turns_a_plain_one_of_its_kind_into_it),
		cmocka_unit_test(times_read_back_to_the_nanosecond),
		cmocka_unit_test(bad_keys_are_refused_and_change_nothing),
		cmocka_unit_test(seeks_have_the_published_times),
		cmocka_unit_test(
			random_requests_over_a_whole_drive_take_command_seek_and_half_a_turn),
		cmocka_unit_test(random_reads_take_what_the_closed_form_gives),
		cmocka_unit_test(sequential_reads_get_the_closed_form_and_never_more),
		cmocka_unit_test(the_closed_form_knows_each_limit_on_the_rate),
		cmocka_unit_test(the_rate_falls_towards_the_inside),
		cmocka_unit_test(read_ahead_and_the_write_cache_save_a_turn_for_each_request),
		cmocka_unit_test(neighbours_that_arrive_swapped_still_get_the_media_rate),
		cmocka_unit_test(an_idle_drive_reads_only_so_far_ahead),
		cmocka_unit_test(the_write_cache_takes_a_burst_of_its_size_at_the_speed_of_the_bus),
		cmocka_unit_test(a_flush_waits_for_what_is_not_yet_written),
		cmocka_unit_test(
			a_sector_that_is_written_again_without_a_cache_comes_round_once_a_turn),
		cmocka_unit_test(a_read_waits_for_the_write_back_under_way_but_not_for_the_rest),
		cmocka_unit_test(drives_that_do_not_rotate_give_their_published_figures),
		cmocka_unit_test(flushes_cost_an_ssd_time_only_if_it_has_a_cache),
		cmocka_unit_test(
			no_mix_of_requests_ends_early_passes_a_cap_or_a_flush_or_overfills_the_cache),
		cmocka_unit_test(only_a_model_that_outruns_a_guest_needs_a_faster_cpu),
		cmocka_unit_test(the_largest_and_slowest_drive_does_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
