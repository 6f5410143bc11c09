#include "loads/fio_file.h"

#include <ctype.h>
#include <glib.h>
#include <string.h>

#include "lib/fs/file.h"
#include "lib/util/choices.h"
#include "lib/util/map.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"
#include "loads/fio_report.h"

/* fio cuts a longer section name, and reads a far longer line as several. */
#define LONGEST_LINE 250
#define MOST_JOBS 4096
#define MOST_FILES 10000000
#define MOST_BYTES 0x1p50
#define BLOCK_BYTES 4096
#define ENGINES "sync psync vsync pvsync pvsync2 libaio io_uring posixaio mmap splice"
#define DATALESS_ENGINES "falloc ftruncate filecreate filestat filedelete"
/*
 * Threads, since fio's processes each call setsid(), and autogroup would then give each as much of
 * the CPU as the whole job. fio's usual clock, the CPU's own counter, is not a guest's.
 */
#define OUR_OPTIONS \
	"[global]\nthread\nclocksource=clock_gettime\ndisk_util=0\nverify_state_save=0\n"

enum option_kind {
	OPTION_PLAIN,
	OPTION_SCHEDULE,
	OPTION_DROPPED,
	OPTION_LOG, /* dropped too, but its path is checked */
	OPTION_APPEND,
	OPTION_NAME,
	OPTION_FORMAT,
	OPTION_FILES,
	OPTION_DIRECTORY,
	OPTION_ENGINE,
	OPTION_MEMORY,
	OPTION_REFUSED,
	/* These make up the size of a job's files. */
	OPTION_SIZE,
	OPTION_FILE_SIZE,
	OPTION_OFFSET,
	OPTION_OFFSET_STEP,
	OPTION_JOB_COUNT,
	OPTION_FILE_COUNT,
	OPTION_KINDS,
};

/* fio 3.33's options, with their aliases. In a file, fio takes only whole names, in lower case. */
static const struct option_group {
	enum option_kind kind;
	const char *names;
	const char *refusal;
} groups[] = {
	{ OPTION_PLAIN,
	  .names = "rw readwrite rw_sequencer rwmixread rwmixwrite bs blocksize ba blockalign "
		   "bsrange blocksize_range bssplit bs_unaligned blocksize_unaligned "
		   "bs_is_seq_rand io_size io_limit number_ios offset_align kb_base" },
	{ OPTION_PLAIN,
	  .names = "direct buffered sync overwrite invalidate pre_read fallocate fadvise_hint "
		   "write_hint fsync fdatasync sync_file_range write_barrier end_fsync "
		   "fsync_on_close" },
	{ OPTION_PLAIN, .names =
				"iodepth iodepth_batch iodepth_batch_submit iodepth_batch_complete "
				"iodepth_batch_complete_min iodepth_batch_complete_max iodepth_low "
				"serialize_overlap userspace_reap hipri hipri_percentage fixedbufs "
				"registerfiles sqthread_poll nonvectored force_async nowait thp" },
	{ OPTION_PLAIN,
	  .names = "randrepeat allrandrepeat randseed norandommap softrandommap random_generator "
		   "random_distribution percentage_random" },
	{ OPTION_PLAIN,
	  .names = "openfiles file_service_type lockfile create_serialize create_fsync "
		   "create_on_open unlink unlink_each_loop allow_file_create unique_filename "
		   "stat_type" },
	{ OPTION_PLAIN,
	  .names = "loops runtime timeout startdelay new_group exit_what exitall_on_error "
		   "continue_on_error ignore_error error_dump" },
	{ OPTION_SCHEDULE, .names = "time_based stonewall wait_for_previous wait_for exitall" },
	{ OPTION_PLAIN,
	  .names = "thinktime thinktime_spin thinktime_blocks thinktime_blocks_type "
		   "thinktime_iotime rate rate_iops rate_min ratemin rate_iops_min rate_process "
		   "rate_cycle ratecycle rate_ignore_thinktime flow flow_id flow_sleep "
		   "max_latency latency_target latency_window latency_percentile latency_run "
		   "nice prio prioclass cmdprio cmdprio_class cmdprio_percentage cmdprio_bssplit" },
	{ OPTION_PLAIN,
	  .names = "zero_buffers refill_buffers scramble_buffers buffer_pattern "
		   "buffer_compress_percentage buffer_compress_chunk dedupe_percentage "
		   "dedupe_mode dedupe_global dedupe_working_set_percentage iomem_align "
		   "mem_align verify do_verify verify_interval verify_offset verify_pattern "
		   "verify_fatal verify_async verify_backlog verify_backlog_batch" },
	/* They shape fio's report, which contest reads. ramp_time would set its counters back. */
	{ OPTION_DROPPED,
	  .names = "description thread group_reporting stats ramp_time gtod_reduce disable_lat "
		   "disable_clat disable_slat disable_bw disable_bw_measurement clat_percentiles "
		   "lat_percentiles slat_percentiles percentile_list significant_figures "
		   "unit_base unified_rw_reporting disk_util clocksource bwavgtime iopsavgtime "
		   "per_job_logs log_avg_msec log_hist_msec log_hist_coarseness log_max_value "
		   "log_offset log_prio log_unix_epoch log_entries log_compression "
		   "log_store_compressed verify_dump verify_state_save" },
	/* They end a job early, and a load lasts as long as contest's job. */
	{ OPTION_DROPPED,
	  .names = "steadystate ss steadystate_duration ss_dur steadystate_ramp_time ss_ramp "
		   "steadystate_check_interval ss_interval" },
	{ OPTION_LOG,
	  .names = "write_bw_log write_lat_log write_iops_log write_hist_log write_iolog" },
	{ OPTION_APPEND, .names = "file_append" },
	{ OPTION_NAME, .names = "name" },
	{ OPTION_FORMAT, .names = "filename_format" },
	{ OPTION_FILES, .names = "filename" },
	{ OPTION_DIRECTORY, .names = "directory" },
	{ OPTION_ENGINE, .names = "ioengine" },
	{ OPTION_MEMORY, .names = "mem iomem" },
	{ OPTION_SIZE, .names = "size" },
	{ OPTION_FILE_SIZE, .names = "filesize" },
	{ OPTION_OFFSET, .names = "offset fileoffset" },
	{ OPTION_OFFSET_STEP, .names = "offset_increment" },
	{ OPTION_JOB_COUNT, .names = "numjobs" },
	{ OPTION_FILE_COUNT, .names = "nrfiles nr_files" },
	{ OPTION_REFUSED, "exec_prerun exec_postrun", "it runs a command" },
	{ OPTION_REFUSED, "include opendir read_iolog replay_redirect merge_blktrace_file",
	  "it takes in other files, which may lie outside the target" },
	{ OPTION_REFUSED, "fill_device fill_fs",
	  "its files would grow without a bound, and leave the job no room" },
	{ OPTION_REFUSED, "io_submit_mode",
	  "with offload, fio hangs when contest asks it to report" },
	{ OPTION_REFUSED, "ioscheduler", "it changes the disk; use --set queue.scheduler" },
	{ OPTION_REFUSED, "cgroup cgroup_weight cgroup_nodelete cpus_allowed cpumask uid gid",
	  "contest itself decides where and as whom a load runs" },
};

/* What a section says of its files. */
struct section {
	size_t line; /* of its heading; 0 before the first */
	bool global;
	uint64_t numbers[OPTION_KINDS];
	bool appends;
	const char *filename; /* "" if it names none */
	const char *directory;
	const char *engine;
};

struct reader {
	struct fio_file *file;
	struct section defaults;
	struct section section;
	size_t line;
	uint64_t jobs;
	struct map *named_bytes; /* of the files that have a filename, which jobs may share */
};

static bool is_among(const char *word, const char *words)
{
	AUTO_STRV struct strv list = { 0 };

	strv_split(&list, words, " ");
	return strv_has(&list, word);
}

static int check_no_variable(const char *text, struct error *err)
{
	if (strchr(text, '$'))
		return fail(err, "fio would expand the variable after this check; write its value");
	if (strchr(text, '\''))
		return fail(err, "fio takes a quoted value for the name of a file to read");
	return 0;
}

/*
 * Makes each path of a list relative, and so puts it in the load's directory. Colons part the
 * paths, and "-" is fio's name for standard input or output.
 */
static int take_paths(struct reader *reader, const char **value, struct error *err)
{
	AUTO_STRV struct strv paths = { 0 };

	strv_split(&paths, *value, ":");
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = text_trim(paths.items[i]);
		const char *relative = path + strspn(path, "/ \t");
		g_autofree char *plain = g_canonicalize_filename(relative, "/");

		if (*path == '/' && path_is_within(plain, "/dev"))
			return fail(err, "it is a path in /dev, where devices are; give a plain "
					 "name, or none");
		if (strstr(path, "..") || strchr(path, '\\') || text_is(relative, "-"))
			return fail(err, "\"..\", a backslash or a lone \"-\" could lead outside "
					 "the target; give a plain name, or none");
		if (*path == '/' && !reader->file->moved_line)
			reader->file->moved_line = reader->line;
		text_replace(&paths.items[i], xstrdup(*relative ? relative : "."));
	}
	*value = intern_join(&paths, ":");
	return 0;
}

/* fio puts a job's name into filename_format, where one of dots alone could complete a "..". */
static int check_name(const char *text, struct error *err)
{
	if (strpbrk(text, "/\\") || !text[strspn(text, ".- \t")])
		return fail(err,
			    "it becomes a file's name, so it needs a letter or digit, and no /");
	return 0;
}

static int check_format(const char *text, struct error *err)
{
	for (const char *sign = text; (sign = strchr(sign, '$')); sign++)
		if (!text_starts(sign, "$jobname") && !text_starts(sign, "$jobnum") &&
		    !text_starts(sign, "$filenum"))
			return check_no_variable(sign, err);
	return 0;
}

/* Reads a size, or the larger end of a range. fio's units are never larger than ours. */
static int read_size(const char *text, uint64_t *bytes, struct error *err)
{
	AUTO_STRV struct strv ends = { 0 };

	strv_split(&ends, text, "-:");
	*bytes = 0;
	for (size_t i = 0; i < ends.count; i++) {
		uint64_t end;

		if (strpbrk(ends.items[i], ". \t") || parse_size(ends.items[i], &end, err))
			return fail(err, "contest sizes the target by it; write a whole number of "
					 "bytes, k, m or g");
		*bytes = max_u64(*bytes, end);
	}
	return 0;
}

/* Checks an option's value, and may change what the copy gets of it. */
static int take_value(struct reader *reader, const struct option_group *group, const char **text,
		      struct error *err)
{
	uint64_t *number = &reader->section.numbers[group->kind];
	const char *value = *text;

	switch (group->kind) {
	case OPTION_REFUSED:
		return fail(err, "%s", group->refusal);
	case OPTION_SCHEDULE:
		reader->file->scheduled = true;
		return 0;
	case OPTION_APPEND:
		reader->section.appends = !text_is(value, "0");
		return 0;
	case OPTION_NAME:
		return check_name(value, err);
	case OPTION_FORMAT:
		return check_format(value, err) ? -1 : take_paths(reader, text, err);
	case OPTION_LOG:
		return take_paths(reader, text, err);
	case OPTION_FILES:
		if (take_paths(reader, text, err))
			return -1;
		reader->section.filename = *text;
		return 0;
	case OPTION_DIRECTORY:
		if (take_paths(reader, text, err))
			return -1;
		reader->section.directory = *text = **text ? *text : ".";
		strv_split(&reader->file->directories, *text, ":");
		return 0;
	case OPTION_ENGINE:
		reader->section.engine = value;
		return is_among(value, ENGINES " " DATALESS_ENGINES) ?
			       0 :
			       fail(err, "only the engines that work on ordinary files may "
					 "run: " ENGINES " " DATALESS_ENGINES);
	case OPTION_MEMORY:
		return is_among(value, "malloc mmap") ?
			       0 :
			       fail(err, "that memory lies outside fio; use malloc or mmap");
	case OPTION_SIZE:
	case OPTION_FILE_SIZE:
	case OPTION_OFFSET:
	case OPTION_OFFSET_STEP:
		return read_size(value, number, err);
	case OPTION_JOB_COUNT:
		return parse_count(value, 1, MOST_JOBS, number, err);
	case OPTION_FILE_COUNT:
		return parse_count(value, 1, MOST_FILES, number, err);
	default:
		return 0;
	}
}

static int refuse_unknown(const char *key, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (groups[i].kind != OPTION_REFUSED)
			strv_split(&names, groups[i].names, " ");
	return fail(err,
		    "it is not among the options that are known to stay within the target; the "
		    "nearest of those is %s",
		    choices_nearest(key, &names));
}

static int take_option(struct reader *reader, char *line, struct error *err)
{
	char *sign = line + strcspn(line, text_starts(line, "include") ? "= \t" : "=");
	const bool has_value = *sign;
	const char *value = has_value ? text_trim(sign + 1) : "";
	const struct option_group *group = groups;
	const char *key;

	*sign = '\0';
	key = text_trim(line);
	while (group < groups + COUNT_OF(groups) && !is_among(key, group->names))
		group++;
	if (group == groups + COUNT_OF(groups))
		return refuse_unknown(key, err);
	if (group->kind != OPTION_REFUSED && !reader->section.line)
		return fail(err, "an option must follow a heading, such as [global]");
	if (group->kind == OPTION_DROPPED)
		return 0;
	if ((group->kind != OPTION_FORMAT && group->kind != OPTION_REFUSED &&
	     check_no_variable(value, err)) ||
	    take_value(reader, group, &value, err))
		return -1;
	if (group->kind != OPTION_LOG && group->kind != OPTION_APPEND)
		strv_addf(&reader->file->lines, "%s%s%s", key, has_value ? "=" : "", value);
	return 0;
}

static int count_files(struct reader *reader, struct error *err)
{
	const struct section *job = &reader->section;
	const uint64_t *numbers = job->numbers;
	const double jobs = (double)max_u64(numbers[OPTION_JOB_COUNT], 1);
	AUTO_FREE char *key = xprintf("%s/%s", job->directory, job->filename);
	/* Copies of a job share a file that has a name, unless each has a directory of its own. */
	const bool shared = *job->filename && !strchr(job->directory, ':');
	const int64_t known =
		shared ? max_i64(map_get(reader->named_bytes, key, strlen(key)), 0) : 0;
	AUTO_STRV struct strv names = { 0 };
	double files;
	double bytes;

	strv_split(&names, job->filename, ":");
	files = (double)max_u64(max_u64(numbers[OPTION_FILE_COUNT], names.count), 1);
	bytes = fmax((double)numbers[OPTION_SIZE] / files, (double)numbers[OPTION_FILE_SIZE]);
	if (bytes <= 0 && !known)
		return fail(err, "this job has neither size nor filesize, which its files need");
	bytes += (double)numbers[OPTION_OFFSET] + (jobs - 1) * (double)numbers[OPTION_OFFSET_STEP];
	files *= shared ? 1 : jobs;
	bytes = fmax(files * ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES, (double)known);
	if (bytes + (double)reader->file->bytes > MOST_BYTES)
		return fail(err, "this job's files are larger than any target");
	reader->file->bytes += (uint64_t)bytes - (uint64_t)known;
	reader->file->files += (uint64_t)files;
	if (shared)
		map_put(reader->named_bytes, key, strlen(key), (int64_t)bytes);
	return 0;
}

/* fio makes the folders of a job's first file alone. */
static void add_folders(const struct section *job, struct strv *folders)
{
	AUTO_STRV struct strv directories = { 0 };
	AUTO_STRV struct strv names = { 0 };

	strv_split(&directories, job->directory, ":");
	strv_split(&names, job->filename, ":");
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *parent = path_parent(names.items[i]);

		for (size_t j = 0; strchr(names.items[i], '/') && j < directories.count; j++)
			strv_addf(folders, "%s/%s", directories.items[j], parent);
	}
}

static int end_job(struct reader *reader, struct error *err)
{
	const struct section *job = &reader->section;
	struct fio_file *file = reader->file;

	reader->jobs += max_u64(job->numbers[OPTION_JOB_COUNT], 1);
	if (reader->jobs > MOST_JOBS)
		return fail(err, "the file has more than the %d jobs that fio can run", MOST_JOBS);
	/* Every pass of these starts with no files, or they would grow for ever, or not be new. */
	if (job->appends || text_is(job->engine, "filecreate"))
		strv_split(&file->lines, "unlink=1 unlink_each_loop=1", " ");
	/* Only a new fio lays out again what has been deleted. */
	file->scheduled |= text_is(job->engine, "filedelete");
	if (is_among(job->engine, DATALESS_ENGINES))
		strv_add(&file->lines, "description=" FIO_DATALESS);
	add_folders(job, &file->directories);
	return count_files(reader, err);
}

static int end_section(struct reader *reader, const char *path, struct error *err)
{
	if (reader->section.global)
		reader->defaults = reader->section;
	else if (reader->section.line && end_job(reader, err))
		return fail_within(err, "%s:%zu", path, reader->section.line);
	return 0;
}

static int take_heading(struct reader *reader, char *line, struct error *err)
{
	if (!text_ends(line, "]"))
		return fail(err, "a heading must end with ]");
	strv_add(&reader->file->lines, line);
	line[strlen(line) - 1] = '\0';
	reader->section = reader->defaults;
	reader->section.line = reader->line;
	reader->section.global = text_starts(line + 1, "global");
	return check_no_variable(line + 1, err) ? -1 : check_name(line + 1, err);
}

static int take_line(struct reader *reader, char *line, struct error *err)
{
	if (strlen(line) > LONGEST_LINE)
		return fail(err, "it is longer than %d characters", LONGEST_LINE);
	for (const char *c = line; *c; c++)
		if (iscntrl((unsigned char)*c) && *c != '\t')
			return fail(err, "it holds a control character");
	return *line == '[' ? take_heading(reader, line, err) : take_option(reader, line, err);
}

int fio_file_read(struct fio_file *file, const char *path, struct error *err)
{
	const struct section defaults = { .filename = "", .directory = ".", .engine = "psync" };
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	AUTO_MAP struct map named_bytes = { 0 };
	struct reader reader = { file, defaults, .named_bytes = &named_bytes };

	*file = (struct fio_file){ 0 };
	if (textfile_read(path, &lines, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		char *line = lines.items[i].text;
		AUTO_FREE char *shown = NULL;

		line[strcspn(line, ";#")] = '\0';
		line = text_trim(line);
		shown = text_printable(line);
		if (*line == '[' && end_section(&reader, path, err))
			return -1;
		reader.line = lines.items[i].number;
		if (*line && take_line(&reader, line, err))
			return fail_within(err, "%s:%zu: %.80s", path, reader.line, shown);
	}
	if (end_section(&reader, path, err))
		return -1;
	return file->files ? 0 : fail(err, "%s has no job, such as [writer]", path);
}

char *fio_file_text(const struct fio_file *file, bool for_layout)
{
	/* A job that repeats within fio spares the pause of fio's start. */
	const bool repeats = !for_layout && !file->scheduled;
	const char *omitted = for_layout ?
				      "startdelay stonewall wait_for_previous wait_for exitall" :
			      repeats ? "loops runtime timeout" :
					"";
	GString *text = g_string_new(repeats ? OUR_OPTIONS "loops=999999999\n" : OUR_OPTIONS);

	for (size_t i = 0; i < file->lines.count; i++) {
		const char *line = file->lines.items[i];
		g_autofree char *key = g_strndup(line, strcspn(line, "="));

		if (!is_among(key, omitted))
			g_string_append_printf(text, "%s\n", line);
	}
	return g_string_free(text, FALSE);
}

void fio_file_free(struct fio_file *file)
{
	strv_free(&file->lines);
	strv_free(&file->directories);
}
