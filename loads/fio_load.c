/*
 * fio_load: the real fio on a user's job file, started again whenever it ends. On SIGUSR1 it
 * reports its totals so far, and it is asked for them when the job starts and when it ends.
 * It notes the bytes at once, but the rest only when each of its jobs is between two calls.
 */
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "loads/fio_file.h"
#include "loads/fio_report.h"
#include "loads/loads.h"

#define ASK_AGAIN_MS 20
#define MARKS 2
#define LAY_OUT "--create_only=1"
/* An answer that comes later than this, and than a tenth of the job, has missed operations. */
#define PROMPT_NS (250 * NS_PER_MS)

enum {
	JOB_FILE,
	DIGEST
};

static const struct field params[] = {
	[JOB_FILE] = { .name = "file", .help = "fio's job file", .privacy = PRIVACY_PATH },
	[DIGEST] = {
		.name = "digest",
		.preset = PARAM_AUTO,
		.help = "of that file's options, so that results of different files are kept apart",
	},
};

/* Returns the digest of the file's options, which must be the planned one; or NULL. */
static const char *read_file(const struct param_value *values, struct fio_file *file,
			     struct error *err)
{
	AUTO_FREE char *text = NULL;
	const char *digest;

	if (fio_file_read(file, values[JOB_FILE].text, err))
		return NULL;
	text = strv_join(&file->lines, "\n");
	digest = intern_printf("%08" PRIx32,
			       (uint32_t)digest_bytes(DIGEST_START, text, strlen(text)));
	if (param_is_auto(&values[DIGEST]) || text_is(values[DIGEST].text, digest))
		return digest;
	error_set(err, "%s has changed: its digest is %s, not %s", values[JOB_FILE].text, digest,
		  values[DIGEST].text);
	return NULL;
}

static int check(struct param_value *values, struct error *err)
{
	AUTO_FIO_FILE struct fio_file file = { 0 };
	const char *digest;

	if (!*values[JOB_FILE].text)
		return fail(err, "there is no job file; give --set fio_load.file=PATH");
	if (param_resolve_path(&values[JOB_FILE], err))
		return -1;
	if (!file_is_regular(values[JOB_FILE].text))
		return fail(err, "%s is not a regular file", values[JOB_FILE].text);
	digest = read_file(values, &file, err);
	if (!digest)
		return -1;
	values[DIGEST].text = digest;
	return program_require("fio", "fio", err);
}

/* fio, with the checked copy of the file in memory. */
struct fio_call {
	struct fio_file file;
	struct invocation call;
	int copy_fd;
};

static void fio_call_free(struct fio_call *fio)
{
	fio_file_free(&fio->file);
	invocation_free(&fio->call);
	close_at(&fio->copy_fd);
}

#define AUTO_FIO_CALL __attribute__((cleanup(fio_call_free)))

static int fio_call_init(struct fio_call *fio, const struct param_value *values, const char *dir,
			 const char *argument, struct error *err)
{
	AUTO_FREE char *lines = NULL;

	*fio = (struct fio_call){ .call.dir = dir, .copy_fd = memfd_create("job.fio", 0) };
	if (!read_file(values, &fio->file, err))
		return -1;
	lines = fio_file_text(&fio->file, text_is(argument, LAY_OUT));
	if (fio->copy_fd < 0 || dprintf(fio->copy_fd, "%s", lines) < 0)
		return fail_errno(err, "cannot copy %s", values[JOB_FILE].text);
	strv_split(&fio->call.args, "fio --eta=never", " ");
	strv_add(&fio->call.args, argument);
	strv_addf(&fio->call.args, "/proc/self/fd/%d", fio->copy_fd);
	return 0;
}

/* Only fio knows which values its options take. What it dislikes goes to standard error. */
static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_FIO_CALL struct fio_call fio;

	if (fio_call_init(&fio, values, NULL, "--parse-only", err))
		return -1;
	if (program_finish(&fio.call, program_start(&fio.call, nowhere), err))
		return fail(err, "fio does not accept %s, for the reason above",
			    values[JOB_FILE].text);
	if (fio.file.moved_line)
		strv_addf(around->notes,
			  "The absolute paths in fio's job file, as on its line %zu, are taken to "
			  "lie in the load's own directory on the target.",
			  fio.file.moved_line);
	return 0;
}

static struct space_need space_need(const struct workspace *space)
{
	AUTO_FIO_FILE struct fio_file file = { 0 };

	/* If the file has changed since it was checked, the first sample says so. */
	read_file(space->values, &file, IGNORED_ERROR);
	return (struct space_need){
		.scratch_bytes = file.bytes,
		.files = file.files + file.directories.count,
		.pass_bytes = file.bytes,
	};
}

/* fio lays its files out before every sample, so that each finds them in the same state. */
static int reset(const struct workspace *space, struct error *err)
{
	AUTO_FIO_CALL struct fio_call fio;

	if (fio_call_init(&fio, space->values, space->scratch, LAY_OUT, err))
		return -1;
	for (size_t i = 0; i < fio.file.directories.count; i++) {
		AUTO_FREE char *path =
			xprintf("%s/%s", space->scratch, fio.file.directories.items[i]);

		if (g_mkdir_with_parents(path, 0755))
			return fail_errno(err, "cannot make %s", path);
	}
	return program_run(&fio.call, err);
}

/* What fio has reported, and the two marks: the job's start and its end. */
struct follower {
	const struct workspace *space;
	uint64_t pass_bytes;
	struct fio_totals ended; /* of all the runs of fio before this one */
	struct fio_totals latest; /* of this one */
	struct fio_totals span; /* between the marks */
	int64_t marked_ns[MARKS];
	int64_t first_served_ns;
	uint32_t marks;
	uint32_t marks_served;

	pid_t fio;
	bool asked;
};

static bool wants_report(const struct follower *follower)
{
	return !follower->space->progress->announced || follower->marks_served < follower->marks;
}

/* Whether fio has set its handlers, as it does before its first job starts. */
static bool listens(pid_t fio)
{
	AUTO_FREE char *status = file_text("/proc/%d/status", fio);
	const char *caught = status ? strstr(status, "SigCgt:") : NULL;

	return caught && strtoull(caught + strlen("SigCgt:"), NULL, 16) >> (SIGUSR1 - 1) & 1;
}

/* One question at a time: fio queues them, and an old one's answer would pass for the new one's. */
static void ask(struct follower *follower)
{
	if (!follower->asked && listens(follower->fio))
		follower->asked = kill(follower->fio, SIGUSR1) == 0;
}

static void take_mark(struct follower *follower)
{
	follower->marked_ns[follower->marks++] = now_ns();
	ask(follower);
	/* fio is stopped, so that a late answer holds nothing from after the job. */
	if (follower->marks == MARKS)
		kill(follower->fio, follower->asked ? SIGTERM : SIGKILL);
}

static void serve_mark(struct follower *follower)
{
	const int64_t sign = follower->marks_served ? 1 : -1;
	const int64_t *marked_ns = follower->marked_ns;
	struct load_account account;

	fio_totals_add(&follower->span, &follower->ended, sign);
	fio_totals_add(&follower->span, &follower->latest, sign);
	if (++follower->marks_served < MARKS) {
		follower->first_served_ns = now_ns();
		return;
	}
	account = fio_totals_account(&follower->span, follower->pass_bytes);
	if (follower->first_served_ns - marked_ns[0] >
	    max_i64(PROMPT_NS, (marked_ns[1] - marked_ns[0]) / 10))
		account.operations = UNKNOWN;
	load_progress_give_account(follower->space->progress, &account);
}

static int take_report(struct follower *follower, const char *report, struct error *err)
{
	if (fio_totals_parse(&follower->latest, report, err))
		return -1;
	follower->asked = false;
	if (follower->latest.operations)
		load_progress_announce(follower->space->progress);
	if (follower->marks_served < follower->marks)
		serve_mark(follower);
	return 0;
}

/* A report's outer braces stand at the start of their lines. All else goes to the log. */
static int take_output(struct follower *follower, GString *output, struct error *err)
{
	for (char *end; (end = strstr(output->str, *output->str == '{' ? "\n}" : "\n"));) {
		const size_t length = (size_t)(end - output->str) + (*output->str == '{' ? 2 : 1);
		AUTO_FREE char *piece = g_strndup(output->str, length);

		g_string_erase(output, 0, (gssize)length);
		if (*piece == '{' && take_report(follower, piece, err))
			return -1;
		if (*piece != '{' && *piece != '\n')
			dprintf(STDOUT_FILENO, "%s", piece);
	}
	return 0;
}

/* Returns at the end of fio's output. */
static int follow(struct follower *follower, int fd, struct error *err)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { follower->space->marks_fd, POLLIN, 0 } };
	g_autoptr(GString) output = g_string_new("");

	for (;;) {
		char text[65536];
		eventfd_t one;
		ssize_t got;

		if (poll(fds, COUNT_OF(fds), wants_report(follower) ? ASK_AGAIN_MS : -1) == 0)
			ask(follower);
		if (fds[1].revents && eventfd_read(fds[1].fd, &one) == 0)
			take_mark(follower);
		if (!fds[0].revents)
			continue;
		got = read(fd, text, sizeof(text));
		if (got <= 0)
			return 0;
		if (take_output(follower, g_string_append_len(output, text, got), err))
			return -1;
	}
}

/* fio crashes if the signal comes after its last report, while it frees its memory. */
static bool was_asked_too_late(const struct follower *follower, int status)
{
	return follower->asked && WIFSIGNALED(status) &&
	       (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT);
}

static int run_once(struct follower *follower, const struct invocation *call, struct error *err)
{
	AUTO_CLOSE int output = -1;
	int status;

	follower->asked = false;
	follower->fio = program_start_piped(call, &output);
	if (follower->fio > 0 && follow(follower, output, err))
		return -1;
	if (follower->fio < 0 || waitpid(follower->fio, &status, 0) < 0)
		return fail_errno(err, "cannot run fio");
	if (follower->marks == MARKS) {
		while (follower->marks_served < MARKS)
			serve_mark(follower);
		/* The harness ends the load. */
		for (;;)
			pause();
	}
	if (!was_asked_too_late(follower, status) && program_check_status("fio", status, err))
		return -1;
	if (!follower->latest.operations)
		return fail(err, "fio ended without having read or written anything");
	fio_totals_add(&follower->ended, &follower->latest, 1);
	follower->latest = (struct fio_totals){ 0 };
	return 0;
}

static int run(const struct workspace *space, struct error *err)
{
	struct follower follower = { .space = space };
	AUTO_FIO_CALL struct fio_call fio;

	if (fio_call_init(&fio, space->values, space->scratch, "--output-format=json+", err))
		return -1;
	follower.pass_bytes = fio.file.bytes;
	/* fio inherits the ignored signal, so listens() can see only fio's own handler. */
	signal(SIGUSR1, SIG_IGN);
	while (run_once(&follower, &fio.call, err) == 0)
		continue;
	return -1;
}

const struct load fio_load = {
	.work = {
		.name = "fio_load",
		.summary = "runs fio on a job file; a pass moves as many bytes as its files hold",
		WORKLOAD_PARAMS(params),
		.check = check,
		.settle = settle,
		.space_need = space_need,
		.reset = reset,
		.run = run,
	},
	.in_place_of_workers = "numjobs in its file",
	.gives_account = true,
	.announces = true,
};
