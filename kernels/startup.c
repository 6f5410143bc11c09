/* startup: start a real program cold, several times, each time from another copy on the target. */
#include <errno.h>
#include <fcntl.h>
#include <gsl/gsl_statistics.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/jobs.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/fs/stream.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_STARTS 100
#define SECTOR_BYTES 512
#define START_CPU_S 0.03
#define COLD_FROM_PERCENT 75
#define LIBRARY_PATH "LD_LIBRARY_PATH"

enum {
	PROGRAM,
	STARTS,
	LIMIT
};

static const struct field params[] = {
	[PROGRAM] = { .name = "program",
		      .preset = PARAM_AUTO,
		      .help = "a program that ends by itself, with its arguments; auto is the C "
			      "compiler",
		      .privacy = PRIVACY_ARGUMENTS },
	[STARTS] = { .name = "starts",
		     .type = FIELD_WHOLE,
		     .preset = "5",
		     .min = 1,
		     .max = MOST_STARTS,
		     .help = "in each sample" },
	[LIMIT] = { .name = "limit",
		    .type = FIELD_DURATION,
		    .preset = "30s",
		    .min = 0.001,
		    .max = 86400,
		    .help = "at which a start is ended, and counts as over it" },
};

/* Adds the libraries that ldd finds, without the loader. A static program has none. */
static int find_libraries(const char *program, struct pairs *libraries, struct error *err)
{
	AUTO_FREE char *output = program_output("ldd", program, NULL);
	AUTO_STRV struct strv lines = { 0 };

	strv_split(&lines, output ? output : "", "\n");
	for (size_t i = 0; i < lines.count; i++) {
		char *arrow = strstr(lines.items[i], " => ");
		char *address = arrow ? strstr(arrow, " (0x") : NULL;

		if (!arrow)
			continue;
		*arrow = '\0';
		if (!address)
			return fail(err, "%s needs %s, which is not found", program,
				    text_trim(lines.items[i]));
		*address = '\0';
		if (!strchr(lines.items[i], '/'))
			pairs_add(libraries, text_trim(lines.items[i]), arrow + strlen(" => "));
	}
	return 0;
}

/* Adds the program and then its libraries, by their names in a copy. */
static int find_files(const struct param_value *values, struct pairs *files, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };

	if (strv_split_words(&words, values[PROGRAM].text, err))
		return -1;
	pairs_add(files, basename(words.items[0]), words.items[0]);
	return find_libraries(words.items[0], files, err);
}

/* gcc is a small driver, and cc1 the compiler. With clang they are one. */
static char *compiler_command(void)
{
	AUTO_FREE char *proper = program_ask("cc", "-print-prog-name=cc1", NULL);
	AUTO_STRV struct strv words = { 0 };

	if (!proper || *proper != '/')
		return xstrdup("cc --version");
	strv_add(&words, proper);
	strv_split(&words, "-quiet -nostdinc /dev/null -o /dev/null", " ");
	return strv_join_words(&words);
}

static bool is_elf(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char magic[4];

	return fd_read_full(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       memcmp(magic, "\177ELF", sizeof(magic)) == 0;
}

/* The program's path is recorded, so that a guest and a later sitting start the same one. */
static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_PAIRS struct pairs files = { 0 };
	AUTO_FREE char *path = NULL;

	(void)around;
	if (param_is_auto(&values[PROGRAM]))
		values[PROGRAM].text = text_intern_taken(compiler_command());
	if (strv_split_words(&words, values[PROGRAM].text, err))
		return fail_within(err, "program");
	for (size_t i = 0; i < words.count; i++)
		text_replace(&words.items[i], path_with_home(words.items[i]));
	path = words.count ? program_find(words.items[0]) : NULL;
	if (!path)
		return fail(err, "there is no program \"%s\"; name one with --set startup.program",
			    words.count ? words.items[0] : "");
	if (!is_elf(path))
		return fail(err,
			    "%s is a script, or cannot be read; name the binary that it starts",
			    path);
	text_replace(&words.items[0], *path == '/' ? xstrdup(path) : must(realpath(path, NULL)));
	values[PROGRAM].text = text_intern_taken(strv_join_words(&words));
	return program_require("ldd", "libc-bin", err) ? -1 : find_files(values, &files, err);
}

/* A plan asks many times, so the answer is kept. */
static struct tree_size size_of_copy(const struct param_value *values)
{
	static const char *asked;
	static struct tree_size size;
	AUTO_PAIRS struct pairs files = { 0 };
	struct stat st;

	if (asked == text_intern(values[PROGRAM].text))
		return size;
	asked = text_intern(values[PROGRAM].text);
	size = (struct tree_size){ 0 };
	tree_size_add(&size, 0);
	find_files(values, &files, IGNORED_ERROR);
	for (size_t i = 0; i < files.texts.count; i++)
		if (stat(files.texts.items[i], &st) == 0)
			tree_size_add(&size, (uint64_t)st.st_size);
	return size;
}

static struct space_need space_need(const struct workspace *space)
{
	const struct tree_size size = size_of_copy(space->values);
	const uint64_t starts = space->values[STARTS].integer;

	return (struct space_need){ .kept_bytes = starts * size.disk_bytes,
				    .files = starts * size.entries };
}

static struct effort effort(const struct workspace *space)
{
	return (struct effort){
		.cpu_s = START_CPU_S * (double)space->values[STARTS].integer,
		.shortened_by = "starts",
	};
}

static char *copy_directory(const struct workspace *space, uint64_t start)
{
	return xprintf("%s/%03" PRIu64, space->kept, start);
}

/* A path that is built into the program would go before ours. */
static int check_libraries(const char *directory, const char *name, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, name);
	AUTO_PAIRS struct pairs libraries = { 0 };

	if (access(path, X_OK))
		return fail_errno(
			err, "cannot start a program on this target, which may be mounted noexec");
	setenv(LIBRARY_PATH, directory, 1);
	if (find_libraries(path, &libraries, err))
		return -1;
	for (size_t i = 0; i < libraries.texts.count; i++)
		if (!text_starts(libraries.texts.items[i], directory))
			return fail(err,
				    "%s has an RPATH, by which it would load %s and not the copy "
				    "on the target",
				    name, libraries.texts.items[i]);
	return 0;
}

/* With one copy, the drive's own cache would serve every start but the first. */
static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_PAIRS struct pairs files = { 0 };
	AUTO_FREE char *directory = copy_directory(space, 0);

	if (find_files(space->values, &files, err))
		return -1;
	for (uint64_t start = 0; start < space->values[STARTS].integer; start++) {
		text_replace(&directory, copy_directory(space, start));
		if (directory_make(directory, err))
			return -1;
		for (size_t i = 0; i < files.names.count; i++) {
			AUTO_FREE char *path = xprintf("%s/%s", directory, files.names.items[i]);

			if (stream_copy_file(files.texts.items[i], path, err))
				return -1;
			if (chmod(path, 0700))
				return fail_errno(err, "cannot change the mode of %s", path);
		}
	}
	return check_libraries(directory, files.names.items[0], err);
}

/* argv[0] stays the installed path, by which some programs find their other files. */
static _Noreturn void exec_copy(const struct strv *words, const char *directory,
				const char *scratch, const sigset_t *mask)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, basename(words->items[0]));

	setpgid(0, 0);
	sigprocmask(SIG_SETMASK, mask, NULL);
	setenv(LIBRARY_PATH, directory, 1);
	if (chdir(scratch) == 0)
		execv(path, words->items);
	dprintf(STDOUT_FILENO, "cannot run %s: %s\n", path, strerror(errno));
	_exit(127);
}

struct starts {
	double ns[MOST_STARTS];
	int64_t over; /* the limit */
	int64_t read_bytes; /* that the kernel fetched from a device for them */
	int64_t cached_bytes; /* of each one's copy, right after it */
};

static int time_start(const struct workspace *space, const struct strv *words, uint64_t number,
		      struct starts *starts, struct error *err)
{
	AUTO_FREE char *directory = copy_directory(space, number);
	const int64_t limit_ns = (int64_t)space->values[LIMIT].integer;
	struct rusage usage;
	int64_t start_ns;
	int64_t took_ns;
	sigset_t ended;
	sigset_t mask;
	int status;
	pid_t pid;

	sigemptyset(&ended);
	sigaddset(&ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &ended, &mask);
	start_ns = now_ns();
	pid = fork();
	if (pid < 0)
		return fail_errno(err, "cannot start a process");
	if (!pid)
		exec_copy(words, directory, space->scratch, &mask);
	while ((took_ns = now_ns() - start_ns) < limit_ns &&
	       wait4(pid, &status, WNOHANG, &usage) != pid) {
		const struct timespec left = ns_timespec(limit_ns - took_ns);

		sigtimedwait(&ended, NULL, &left);
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (took_ns >= limit_ns) {
		kill(pid, SIGKILL);
		killpg(pid, SIGKILL);
		wait4(pid, &status, 0, &usage);
		starts->over++;
	} else if (program_check_status(words->items[0], status, err)) {
		return -1;
	}
	starts->ns[number] = (double)min_i64(took_ns, limit_ns);
	starts->read_bytes += usage.ru_inblock * SECTOR_BYTES;
	starts->cached_bytes += (int64_t)pagecache_resident_bytes(directory);
	return 0;
}

static int run(const struct workspace *space, struct error *err)
{
	const size_t count = (size_t)space->values[STARTS].integer;
	AUTO_STRV struct strv words = { 0 };
	struct job_phases *phases = space->phases;
	struct starts starts = { 0 };

	if (strv_split_words(&words, space->values[PROGRAM].text, err))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (time_start(space, &words, i, &starts, err))
			return -1;
	job_phases_set_counter(phases, "start_mean_ns",
			       (int64_t)gsl_stats_mean(starts.ns, 1, count));
	job_phases_set_counter(phases, "start_median_ns",
			       (int64_t)gsl_stats_median(starts.ns, 1, count));
	job_phases_set_counter(phases, "start_worst_ns",
			       (int64_t)gsl_stats_max(starts.ns, 1, count));
	job_phases_set_counter(phases, JOB_OVER_LIMIT, starts.over);
	job_phases_set_counter(phases, "median_over_limit", 2 * (size_t)starts.over >= count);
	/* Without TASK_IO_ACCOUNTING, which also makes this file, ru_inblock is always 0. */
	if (!file_exists("/proc/self/io") || !pagecache_holds_files(space->kept))
		starts.read_bytes = UNKNOWN;
	job_phases_set_counter(phases, "read_bytes", starts.read_bytes);
	job_phases_set_counter(phases, "cached_bytes", starts.cached_bytes);
	/* Time is that of the starts, without the checks between them. */
	phases->start_ns = now_ns();
	for (size_t i = 0; i < count; i++)
		phases->start_ns -= (int64_t)starts.ns[i];
	return 0;
}

static void views(const struct param_value *values, struct views *list)
{
	static const struct metric times[] = {
		{ .key = "start_mean_s",
		  .title = "Mean",
		  .of = "start_mean_ns",
		  .scale = 1e-9,
		  .exceeded_if = JOB_OVER_LIMIT },
		{ .key = "start_median_s",
		  .title = "Median",
		  .of = "start_median_ns",
		  .scale = 1e-9,
		  .statistic = STATISTIC_MEDIAN,
		  .exceeded_if = "median_over_limit" },
		{ .key = "start_worst_s",
		  .title = "Worst",
		  .of = "start_worst_ns",
		  .scale = 1e-9,
		  .statistic = STATISTIC_MAXIMUM,
		  .exceeded_if = JOB_OVER_LIMIT },
	};
	const struct metric reads[] = {
		{ .key = "start_read_mib",
		  .title = "MiB",
		  .of = "read_bytes",
		  .scale = 1.0 / MIB / (double)values[STARTS].integer,
		  .decimals = 1 },
		{ .key = "start_device_pct",
		  .title = "FromDisk%",
		  .of = "read_bytes",
		  .per = "cached_bytes",
		  .scale = 100,
		  .decimals = 1,
		  .most = 100,
		  .least = COLD_FROM_PERCENT,
		  .mark = "not cold",
		  .explanation =
			  "in some samples the kernel did not count three quarters of the "
			  "program's pages as read from a device. Its copies were cached, lie "
			  "in memory, or are stored compressed." },
	};

	view_add(list, "Seconds for one start", VIEW_ROW_PER_TARGET, times, COUNT_OF(times));
	view_add(list, "Read for one start", VIEW_ROW_PER_TARGET, reads, COUNT_OF(reads));
}

const struct job startup_job = {
	.work = {
		.name = "startup",
		.summary = "starts a program cold from the target, with its shared libraries",
		WORKLOAD_PARAMS(params),
		.settle = settle,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.default_loads = "io_load read_load",
	.unusable_in_paths = ":;$",
	.effort = effort,
	.views = views,
};
