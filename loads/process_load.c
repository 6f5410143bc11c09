/* process_load: a ring of processes passes one record round through pipes. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "loads/loads.h"

#define RECORD_BYTES 8192
#define TRIPS_IN_PASS 10000
#define PROCESSES_PER_CPU 4

enum {
	PROCESSES
};

static const struct field params[] = {
	[PROCESSES] = {
		.name = "processes",
		.type = FIELD_WHOLE,
		.preset = PARAM_AUTO,
		.min = 2,
		.max = 16384,
		.help = "in the ring; auto is 4 x CPUs",
	},
};

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	(void)err;
	if (param_is_auto(&values[PROCESSES]))
		values[PROCESSES] = value_of_whole((int64_t)around->cpus * PROCESSES_PER_CPU);
	return 0;
}

static bool receive(int fd, char *record)
{
	return fd_read_full(fd, record, RECORD_BYTES) == RECORD_BYTES;
}

/* The end of its input ends a member, and so the next one too. */
static _Noreturn void relay(int from, int to)
{
	char record[RECORD_BYTES];

	while (receive(from, record))
		if (fd_write_all(to, record, RECORD_BYTES))
			_exit(1);
	_exit(0);
}

/* Adds a member that reads *tail, and makes *tail the pipe that it writes. */
static int add_member(int head, int *tail, struct error *err)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(err, "cannot make a pipe");
	pid = fork();
	if (pid == 0) {
		close(head);
		close(ends[0]);
		relay(*tail, ends[1]);
	}
	close_at(&ends[1]);
	close_at(tail);
	*tail = ends[0];
	return pid < 0 ? fail_errno(err, "cannot start a process") : 0;
}

static int run(const struct workspace *space, struct error *err)
{
	char record[RECORD_BYTES] = { 0 };
	AUTO_CLOSE int head = -1;
	AUTO_CLOSE int tail = -1;
	int ends[2];

	signal(SIGPIPE, SIG_IGN);
	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(err, "cannot make a pipe");
	tail = ends[0];
	head = ends[1];
	for (uint64_t i = 1; i < space->values[PROCESSES].integer; i++)
		if (add_member(head, &tail, err))
			return -1;
	load_progress_expect(space->progress, TRIPS_IN_PASS);
	for (uint32_t trip = 0; trip < TRIPS_IN_PASS; trip++) {
		if (fd_write_all(head, record, RECORD_BYTES) || !receive(tail, record))
			return fail(err, "a process of the ring has died");
		load_progress_advance(space->progress, 1);
		load_progress_count_operation(space->progress, 0);
	}
	close_at(&head);
	for (int status; wait(&status) > 0;)
		if (program_check_status("a process of the ring", status, err))
			return -1;
	return 0;
}

const struct load process_load = {
	.work = {
		.name = "process_load",
		.summary = "passes a record round a ring of processes, 10,000 times a pass",
		WORKLOAD_PARAMS(params),
		.settle = settle,
		.run = run,
	},
	.rate_unit = RATE_OPERATIONS,
	.classic = true,
};
