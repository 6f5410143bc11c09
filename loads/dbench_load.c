/*
 * dbench_load: the real dbench, for as long as the job lasts. A pass is one trip of every client
 * through dbench's load file, and dbench says how many lines of it they have done.
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define CLIENTS_PER_CPU 16
#define BYTES_PER_CLIENT (32 * MIB)
#define FILES_PER_CLIENT 400
#define THREE_YEARS_S "100000000"
#define LOAD_FILE_LEAD "with load '"
/* dbench reports on SIGALRM, which by itself comes once a second: too seldom for a short job. */
#define ASK_EVERY_MS 20

enum {
	CLIENTS
};

static const struct field params[] = {
	[CLIENTS] = {
		.name = "clients",
		.type = FIELD_WHOLE,
		.preset = PARAM_AUTO,
		.min = 1,
		.max = 16384,
		.help = "dbench's processes; auto is 16 x CPUs",
	},
};

static int check(struct param_value *values, struct error *err)
{
	(void)values;
	return program_require("dbench", "dbench", err);
}

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	(void)err;
	if (param_is_auto(&values[CLIENTS]))
		values[CLIENTS] = value_of_whole((int64_t)around->cpus * CLIENTS_PER_CPU);
	return 0;
}

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t clients = space->values[CLIENTS].integer;

	return (struct space_need){
		.scratch_bytes = clients * BYTES_PER_CLIENT,
		.files = clients * FILES_PER_CLIENT,
	};
}

/* While it starts, dbench holds a System V semaphore, which a kill would leave on the machine. */
static int isolate_semaphores(struct error *err)
{
	AUTO_FREE char *user = xprintf("%u %u 1", geteuid(), geteuid());
	AUTO_FREE char *group = xprintf("%u %u 1", getegid(), getegid());
	const bool restricted =
		file_number("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == 1;

	if (unshare(CLONE_NEWIPC) == 0 || restricted || unshare(CLONE_NEWUSER | CLONE_NEWIPC))
		return 0;
	if (file_poke("/proc/self/setgroups", "deny", err) ||
	    file_poke("/proc/self/uid_map", user, err))
		return -1;
	return file_poke("/proc/self/gid_map", group, err);
}

struct reports {
	struct load_progress *progress;
	uint64_t lines_in_pass;
	uint64_t lines_done; /* by the average client */
	int64_t clients;
	int64_t all_lines;
	bool running;
};

static int count_lines(const char *quoted, struct reports *reports, struct error *err)
{
	AUTO_FREE char *path = must(strndup(quoted, strcspn(quoted, "'")));
	AUTO_FREE char *text = file_text("%s", path);

	if (!text)
		return fail_errno(err, "cannot read dbench's load file %s", path);
	for (const char *line = text; line; line = strchr(line + 1, '\n'))
		reports->lines_in_pass++;
	load_progress_expect(reports->progress, reports->lines_in_pass);
	return 0;
}

static void advance(struct reports *reports, uint64_t lines)
{
	while (reports->lines_done < lines) {
		const uint64_t left =
			reports->lines_in_pass - reports->lines_done % reports->lines_in_pass;
		const uint64_t step = min_u64(left, lines - reports->lines_done);

		load_progress_advance(reports->progress, step);
		reports->lines_done += step;
		if (step == left)
			load_progress_end_pass(reports->progress);
	}
}

/* A report reads "CLIENTS LINES RATE MB/sec ...". Any other line goes to the log. */
static int take_line(const char *line, struct reports *reports, struct error *err)
{
	const char *load_file = strstr(line, LOAD_FILE_LEAD);
	AUTO_STRV struct strv words = { 0 };
	int64_t lines;

	strv_split(&words, line, " ");
	if (load_file && !reports->lines_in_pass)
		return count_lines(load_file + strlen(LOAD_FILE_LEAD), reports, err);
	if (words.count < 4 || !text_is(words.items[3], "MB/sec")) {
		dprintf(STDOUT_FILENO, "%s\n", line);
		return 0;
	}
	if (!reports->lines_in_pass ||
	    parse_integer(words.items[1], INT32_MIN, INT32_MAX, &lines, err))
		return fail(err, "dbench's output is not that of version 4: %s", line);
	/* dbench adds up its clients' lines in an int, which wraps, and then divides. */
	reports->all_lines += (int32_t)(uint32_t)(lines * reports->clients - reports->all_lines);
	advance(reports, (uint64_t)max_i64(reports->all_lines / reports->clients, 0));
	reports->running = true;
	if (lines)
		load_progress_announce(reports->progress);
	return 0;
}

/* Returns at the end of dbench's output. */
static int follow(pid_t dbench, int fd, struct reports *reports, struct error *err)
{
	struct pollfd output = { .fd = fd, .events = POLLIN };
	char text[4096];
	size_t used = 0;

	for (;;) {
		ssize_t got;

		if (poll(&output, 1, reports->running ? ASK_EVERY_MS : -1) == 0) {
			kill(dbench, SIGALRM);
			continue;
		}
		got = read(fd, text + used, sizeof(text) - used);
		if (got <= 0)
			return 0;
		used += (size_t)got;
		for (char *end; (end = memchr(text, '\n', used));) {
			*end++ = '\0';
			if (take_line(text, reports, err))
				return -1;
			used -= (size_t)(end - text);
			memmove(text, end, used);
		}
		used %= sizeof(text);
	}
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_INVOCATION struct invocation call = { .dir = space->scratch };
	struct reports reports = { .progress = space->progress,
				   .clients = (int64_t)space->values[CLIENTS].integer };
	AUTO_CLOSE int output = -1;
	pid_t pid;

	if (isolate_semaphores(err))
		return -1;
	strv_split(&call.args, "dbench -D . -t " THREE_YEARS_S, " ");
	strv_add(&call.args, space->values[CLIENTS].text);
	pid = program_start_piped(&call, &output);
	if ((pid > 0 && follow(pid, output, &reports, err)) || program_finish(&call, pid, err))
		return -1;
	return fail(err, "dbench stopped by itself");
}

const struct load dbench_load = {
	.work = {
		.name = "dbench_load",
		.summary = "runs dbench; a pass takes every client once through its load file",
		WORKLOAD_PARAMS(params),
		.check = check,
		.settle = settle,
		.space_need = space_need,
		.run = run,
	},
	.in_place_of_workers = "clients",
	.uncounted = true,
	.announces = true,
	.classic = true,
};
