/* Single passes of the real loads, and the progress counter that they write. */
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/plan/stages.h"
#include "lib/fs/file.h"
#include "lib/fs/stream.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define PASS_BYTES (20 * MIB)

static int64_t kernel_count(const char *key)
{
	AUTO_FREE char *text = file_text("/proc/self/io");

	return keyed_number(text, key);
}

/* Prepares the load in the working directory, and checks one pass against the kernel's counts. */
static void check_pass(const struct load *load, enum sync_mode sync, uint64_t data_seed)
{
	struct setup setup = { .tree = source_generated(PASS_BYTES) };
	struct workspace space = {
		.kept = "kept",
		.scratch = "scratch",
		.values = setup.values,
		.tree = &setup.tree,
		.data_seed = data_seed,
	};
	struct load_progress progress = { 0 };
	struct load_progress_reading after;
	struct error err;
	int64_t read_before;
	int64_t written_before;

	shell("rm -rf kept scratch; mkdir kept scratch");
	assert_succeeds(setup_init(&setup, &load->work, &err));
	if (load == &fsync_load) {
		setup.values[0] = value_of_size(256 * KIB);
		setup.values[1] = value_of_whole(PASS_BYTES / (256 * KIB));
	} else {
		*setup_value(&setup, PARAM_SIZE) = value_of_size(PASS_BYTES);
		param_set_sync(setup_value(&setup, PARAM_SYNC), sync);
	}
	if (load->work.prepare)
		assert_succeeds(load->work.prepare(&space, &err));

	space.progress = &progress;
	written_before = kernel_count("wchar");
	read_before = kernel_count("rchar");
	assert_succeeds(load->work.run(&space, &err));
	after = load_progress_read(&progress);
	if (read_before != UNKNOWN) {
		/* Reading /proc/self/io is itself a read. */
		assert_near(after.read_bytes, kernel_count("rchar") - read_before, 4096);
		assert_int_equal(after.written_bytes, kernel_count("wchar") - written_before);
	}
	assert_true((load->device_use == DEVICE_READ ? after.read_bytes : after.written_bytes) >=
		    (int64_t)PASS_BYTES);
	assert_int_equal(progress.units_done, progress.units_in_pass);
}

TEST(every_load_claims_the_bytes_that_the_kernel_counted)
{
	for (size_t i = 0; i < all_loads_count; i++)
		for (int sync = SYNC_NONE; all_loads[i]->device_use && sync <= SYNC_RANGE; sync++)
			check_pass(all_loads[i], sync, 1);
}

TEST(written_data_neither_compresses_nor_repeats)
{
	check_pass(&io_load, SYNC_NONE, 1);
	shell("mv scratch/file first");
	check_pass(&io_load, SYNC_NONE, 2);
	shell("test $(head -c 4M first | xz -0 --lzma2=preset=0,dict=16M | wc -c) -ge 4194304");
	shell("test $(cat first scratch/file | od -An -v -w4096 -tx8 | sort -u | wc -l) = 10240");
}

TEST(renewed_noise_is_the_old_under_one_new_key)
{
	AUTO_NOISE struct noise noise = noise_new(PROPERTY_SEED);
	AUTO_FREE uint64_t *old = xcalloc(1, NOISE_BYTES);
	const uint64_t *renewed;

	memcpy(old, noise_next(&noise, NOISE_BYTES), NOISE_BYTES);
	renewed = noise_next(&noise, NOISE_BYTES);
	assert_int_not_equal(old[0], renewed[0]);
	for (size_t i = 0; i < NOISE_BYTES / sizeof(*old); i++)
		assert_int_equal(old[i] ^ renewed[i], old[0] ^ renewed[0]);
}

TEST(xtar_load_removes_its_extraction_within_the_pass)
{
	check_pass(&xtar_load, SYNC_NONE, 1);
	shell("test -z \"$(ls -A scratch)\"; test -s kept/tree.tar");
}

/* One pass of a load with one parameter set. Returns the units that it says it did. */
static uint64_t units_of_pass(const struct load *load, size_t param, const char *text)
{
	struct setup setup = { 0 };
	struct load_progress progress = { 0 };
	const struct workspace space = {
		.kept = "kept", .scratch = "scratch", .values = setup.values, .progress = &progress
	};
	const struct workload *work = &load->work;
	struct error err;

	shell("rm -rf kept scratch; mkdir kept scratch");
	assert_succeeds(setup_init(&setup, work, &err) ||
			param_parse(&work->params[param], text, &setup.values[param], &err) ||
			(work->check && work->check(setup.values, &err)) ||
			(work->prepare && work->prepare(&space, &err)) ||
			(work->reset && work->reset(&space, &err)) || work->run(&space, &err));
	assert_int_equal(progress.units_done, progress.units_in_pass);
	return progress.units_done;
}

TEST(a_pass_is_the_work_that_the_manual_says)
{
	assert_int_equal(units_of_pass(&process_load, 0, "3"), 10000);
	assert_int_equal(units_of_pass(&meta_load, 0, "50"), 150);
	shell("test $(find scratch -mindepth 1 -type d | wc -l)$(find scratch -type f) = 16");
	assert_int_equal(units_of_pass(&list_load, 1, "40"), 44);
	shell("test $(find kept/tree -mindepth 1 | wc -l) = 44");
	shell("mkdir -p mine/a mine/.contest-job/b; ln -s .. mine/a/loop; touch mine/file");
	assert_int_equal(units_of_pass(&list_load, 0, "mine"), 3);
}

/* 110% of 16M, in whole passes, is 20 blocks. Each is filled and copied, and ten make a pass. */
TEST(mem_load_counts_a_pass_for_ten_blocks)
{
	const struct workload *work = &mem_load.work;
	const struct surroundings around = { .memory_bytes = GIB };
	struct setup setup = { 0 };
	struct load_progress progress = { 0 };
	const struct workspace space = { .scratch = ".",
					 .values = setup.values,
					 .progress = &progress };
	const struct load_progress_reading before = load_progress_read(&progress);
	struct load_progress_reading after;
	struct error err;

	assert_succeeds(setup_init(&setup, work, &err) ||
			param_parse(&work->params[0], "16M", &setup.values[0], &err) ||
			work->settle(setup.values, &around, &err) || work->run(&space, &err));
	after = load_progress_read(&progress);
	assert_near(load_progress_passes(&before, &after), 4, 1e-6);
}

/* A thousand clients do 2e9 lines, then 2^32 - 2e9, and then 2^32 + 1e5: 4,295,067 each. */
TEST(dbench_is_followed_past_the_end_of_its_int)
{
	AUTO_FREE char *here = realpath(".", NULL);
	AUTO_FREE char *old_path = xstrdup(getenv("PATH"));
	AUTO_FREE char *path = xprintf("%s:%s", here, old_path);
	char clients[] = "1000";
	struct load_progress progress = { 0 };
	const struct workspace space = { .scratch = ".",
					 .values = &(struct param_value){ .text = clients,
									  .integer = 1000 },
					 .progress = &progress };
	const struct load_progress_reading before = load_progress_read(&progress);
	struct load_progress_reading after;
	struct error err;

	assert_succeeds(file_create("dbench",
				    "#!/bin/sh\ntrap '' ALRM; echo \"Running with load 'lines'\"\n"
				    "printf '1000 %8d 9.00 MB/sec\\n' 2000000 -2000000 100\n",
				    &err));
	shell("chmod +x dbench; seq 1000 >lines");
	setenv("PATH", path, 1);
	assert_fails_with(dbench_load.work.run(&space, &err), "stopped by itself");
	setenv("PATH", old_path, 1);
	after = load_progress_read(&progress);
	assert_near(load_progress_passes(&before, &after), 4295.067, 1e-4);
}

TEST(passes_count_with_their_fractions)
{
	struct load_progress progress = { 0 };
	struct load_progress_reading before;
	struct load_progress_reading after;

	load_progress_expect(&progress, 1000);
	load_progress_advance(&progress, 750);
	before = load_progress_read(&progress);
	load_progress_advance(&progress, 9999);
	after = load_progress_read(&progress);
	assert_near(load_progress_passes(&before, &after), 0.25, 1e-6);
	load_progress_end_pass(&progress);
	load_progress_end_pass(&progress);
	load_progress_advance(&progress, 100);
	after = load_progress_read(&progress);
	assert_near(load_progress_passes(&before, &after), 1.35, 1e-6);
}

static struct load_progress_reading timed(uint64_t passes, double pass_start_s, double at_s)
{
	return (struct load_progress_reading){
		.position = passes * 1000000000,
		.first_start_ns = NS_PER_S,
		.pass_start_ns = (int64_t)((1 + pass_start_s) * 1e9),
		.at_ns = (int64_t)((1 + at_s) * 1e9),
	};
}

TEST(a_command_is_measured_by_the_time_of_its_passes)
{
	const struct load_progress_reading start = timed(0, 0, 0.5);
	const struct load_progress_reading later = timed(3, 6, 7.5);
	const struct load_progress_reading overdue = timed(3, 6, 60);
	const struct load_progress_reading endless = timed(0, 0, 60);

	assert_near(load_progress_passes_by_time(&start, &later), 3.5, 1e-9);
	assert_true(isnan(load_progress_passes_by_time(&later, &overdue)));
	assert_true(isnan(load_progress_passes_by_time(&start, &endless)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_load_claims_the_bytes_that_the_kernel_counted),
		scratch_test(written_data_neither_compresses_nor_repeats),
		cmocka_unit_test(renewed_noise_is_the_old_under_one_new_key),
		scratch_test(xtar_load_removes_its_extraction_within_the_pass),
		scratch_test(a_pass_is_the_work_that_the_manual_says),
		scratch_test(mem_load_counts_a_pass_for_ten_blocks),
		cmocka_unit_test(passes_count_with_their_fractions),
		cmocka_unit_test(a_command_is_measured_by_the_time_of_its_passes),
		/* Last, because it moves this process into namespaces of its own. */
		scratch_test(dbench_is_followed_past_the_end_of_its_int),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
