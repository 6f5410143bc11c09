/* The check of fio's job files, and the reading of its reports. Nothing here runs fio. */
#include "tests/unit/support.h"

#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/units.h"
#include "loads/fio_file.h"
#include "loads/fio_report.h"

static int read_text(const char *text, struct fio_file *file, struct error *err)
{
	unlink("job.fio");
	return file_create("job.fio", text, err) ? -1 : fio_file_read(file, "job.fio", err);
}

static void assert_refused(const char *text, const char *start, const char *cause)
{
	AUTO_FIO_FILE struct fio_file file = { 0 };
	struct error err = { .text = "accepted" };

	read_text(text, &file, &err);
	if (strncmp(err.text, start, strlen(start)) != 0 || !strstr(err.text, cause))
		fail_msg("%s: %s", text, err.text);
}

TEST(whatever_reaches_past_the_target_is_refused_with_its_line)
{
	static const char *const cases[][2] = {
		{ "filename=/dev/no-such-disk", "a path in /dev" },
		{ "filename = a: //./dev/no-such-disk", "a path in /dev" },
		{ "directory=/dev", "a path in /dev" },
		{ "directory=/dev/shm", "a path in /dev" },
		{ "filename=a..b", "\"..\", a backslash" },
		{ "filename=/-", "could lead outside" },
		{ "filename=a/../../b", "could lead outside" },
		{ "filename=-", "could lead outside" },
		{ "directory=..", "could lead outside" },
		{ "name=/dev/no-such-disk", "no /" },
		{ "[/dev/no-such-disk]", "no /" },
		{ "[.]", "a letter" },
		{ "name=", "a letter" },
		{ "filename_format=../$jobname", "could lead outside" },
		{ "filename_format=${HOME}", "variable" },
		{ "filename=${DISK}", "variable" },
		{ "bs=$pagesize*2", "variable" },
		{ "write_bw_log=../log", "could lead outside" },
		{ "include other.fio", "other files" },
		{ "includeXother.fio", "not among" },
		{ "read_iolog=log", "other files" },
		{ "buffer_pattern='file'", "name of a file" },
		{ "exec_prerun=true", "runs a command" },
		{ "exec_pre=true", "not among" },
		{ "FILENAME=x", "nearest of those is filename" },
		{ "ioengine=net", "only the engines" },
		{ "ioengine=sync:./x.so", "only the engines" },
		{ "mem=mmap:/elsewhere", "outside fio" },
		{ "fill_device=1", "without a bound" },
		{ "io_submit_mode=offload", "hangs" },
		{ "size=50%", "whole number" },
		{ "size=1.5g", "whole number" },
		{ "numjobs=0", "from 1" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = xprintf("[job]\nsize=1m\n%s\n", cases[i][0]);

		assert_refused(text, "job.fio:3: ", cases[i][1]);
	}
	assert_refused("; nothing\n[a]\nrw=read\n[b]\nsize=1m\n", "job.fio:2: ", "neither size");
	assert_refused("size=1m\n[a]\n", "job.fio:1: ", "must follow a heading");
	assert_refused("[global]\nsize=1m\n", "job.fio", "has no job");
}

TEST(a_line_that_fio_would_split_is_refused)
{
	AUTO_FREE char *text = xprintf("[job]\nsize=1m\nbs=4k%9000sfilename=x\n", "");

	assert_refused(text, "job.fio:3: ", "longer than");
}

TEST(the_room_is_that_of_every_jobs_files)
{
	static const struct {
		const char *text;
		uint64_t mib;
		uint64_t files;
	} cases[] = {
		{ "[a]\nfilesize=16m\nnumjobs=2\n", 32, 2 },
		{ "[global]\nsize=8M\n[a]\nnrfiles=4\n[b]\nsize=2m\n[global]\nnumjobs=3\n[c]\n", 34,
		  8 },
		{ "[a]\nfilesize=4k-1m\nnr_files=10\n", 10, 10 },
		{ "[a]\nfilename=f\nsize=4m\nnumjobs=3\noffset=1m\noffset_increment=4m\n", 13, 1 },
		{ "[a]\nfilename=f\nsize=4m\n[b]\nfilename=f\nsize=6m\n[c]\nfilename=f\n", 6, 3 },
		{ "[a]\nfilename=f\ndirectory=x:y\nsize=4m\nnumjobs=2\n", 8, 2 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FIO_FILE struct fio_file file = { 0 };
		struct error err;

		assert_succeeds(read_text(cases[i].text, &file, &err));
		assert_int_equal(file.bytes, cases[i].mib * MIB);
		assert_int_equal(file.files, cases[i].files);
	}
}

TEST(the_copy_has_only_what_was_checked)
{
	AUTO_FIO_FILE struct fio_file file = { 0 };
	AUTO_FREE char *copy = NULL;
	struct error err;

	assert_succeeds(read_text("\xef\xbb\xbf# a job\r\n [a] ; it's\r\nsize = 1m # x\r\n"
				  "time_based\r\nramp_time=5\r\nwrite_lat_log=a\r\n",
				  &file, &err));
	copy = strv_join(&file.lines, "|");
	assert_string_equal(copy, "[a]|size=1m|time_based");
}

static void assert_given(const char *text, bool for_layout, const char *expected)
{
	AUTO_FIO_FILE struct fio_file file = { 0 };
	AUTO_FREE char *given = NULL;
	struct error err;

	assert_succeeds(read_text(text, &file, &err));
	given = fio_file_text(&file, for_layout);
	assert_non_null(strstr(given, "\nclocksource=clock_gettime\n"));
	assert_string_equal(strstr(given, "save=0\n") + strlen("save=0\n"), expected);
}

TEST(absolute_paths_come_to_lie_in_the_loads_directory)
{
	assert_given("[a]\nsize=1m\ndirectory=/mnt/a: /:b::\nfilename=/ /x/y\ndirectory=:\n"
		     "filename_format=/z/$jobname\n",
		     true,
		     "[a]\nsize=1m\ndirectory=mnt/a:.:b\nfilename=x/y\ndirectory=.\n"
		     "filename_format=z/$jobname\n");
}

TEST(the_layout_waits_for_nothing_and_a_job_without_a_schedule_repeats_within_fio)
{
	const char *scheduled = "[a]\nsize=1m\nstartdelay=20\nexitall\nloops=2\n";

	assert_given(scheduled, true, "[a]\nsize=1m\nloops=2\n");
	assert_given(scheduled, false, scheduled);
	assert_given("[a]\nsize=1m\nloops=2\nruntime=1\nsteadystate=iops:1%\nfile_append=1\n",
		     false, "loops=999999999\n[a]\nsize=1m\nunlink=1\nunlink_each_loop=1\n");
}

TEST(more_jobs_than_fio_can_run_are_refused_at_the_first_too_many)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_FREE char *text = NULL;

	for (int i = 0; i < 10000; i++)
		strv_addf(&lines, "[job%d]\nsize=4k\n", i);
	text = strv_join(&lines, "");
	assert_refused(text, "job.fio:8193: ", "4096 jobs");
}

#define JOB(bytes, operations, bins)                                                        \
	"{\"read\": {\"io_bytes\": 0, \"total_ios\": 0}, \"write\": {\"io_bytes\": " #bytes \
	", \"total_ios\": " #operations ", \"clat_ns\": {\"bins\": {" bins "}}}}"

TEST(the_account_is_of_what_lies_between_two_reports)
{
	struct fio_totals before = { 0 };
	struct fio_totals after = { 0 };
	struct load_account account;
	struct error err;

	assert_succeeds(fio_totals_parse(
		&before, "{\"jobs\": [" JOB(110, 11, "\"10\": 10, \"9000\": 1") "]}", &err));
	assert_succeeds(
		fio_totals_parse(&after,
				 "{\"jobs\": [" JOB(710, 71, "\"10\": 70, \"9000\": 1") ", " JOB(
					 400, 40, "\"20\": 39, \"620\": 1") "]}",
				 &err));
	fio_totals_add(&after, &before, -1);
	account = fio_totals_account(&after, 400);
	assert_near(account.passes, 2.5, 1e-9);
	assert_int_equal(account.written_bytes, 1000);
	assert_int_equal(account.operations, 100);
	assert_memory_equal(&account.latencies[LATENCY_WRITE],
			    (&(struct latency){ 100, 20, 10, 20, 620 }), sizeof(struct latency));
	assert_int_equal(account.latencies[LATENCY_READ].count, 0);
	assert_int_equal(fio_totals_parse(&after, "{\"jobs\": [{}]}", &err), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(whatever_reaches_past_the_target_is_refused_with_its_line),
		scratch_test(a_line_that_fio_would_split_is_refused),
		scratch_test(the_room_is_that_of_every_jobs_files),
		scratch_test(the_copy_has_only_what_was_checked),
		scratch_test(absolute_paths_come_to_lie_in_the_loads_directory),
		scratch_test(
			the_layout_waits_for_nothing_and_a_job_without_a_schedule_repeats_within_fio),
		scratch_test(more_jobs_than_fio_can_run_are_refused_at_the_first_too_many),
		cmocka_unit_test(the_account_is_of_what_lies_between_two_reports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
