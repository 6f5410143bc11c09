#include "harness/sample/failed_image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "harness/record/output.h"
#include "harness/sys/read_only.h"
#include "harness/target/fstype.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_FOLDERS 3
#define LARGEST_IMAGE_BYTES (8 * GIB)
#define LONGEST_CHECK_NS (120 * NS_PER_S)

int failed_image_open(const struct disk *disk)
{
	const int fd = !disk ? -1 : disk->image ? disk->image->fd : disk->model_image_fd;
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);

	return fd < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
}

/* Some checkers replay the journal whatever they are told, so their writes are refused. */
static int run_checker(const void *arg, struct shared *shared)
{
	return read_only_enter(&shared->error) ? -1 : program_exec(arg, &shared->error);
}

/* Returns the verdict. `output` gets the end of what the checker printed. */
static char *check(int image, const char *type, char **output)
{
	const char *checker = fstype_find(type).checker;
	AUTO_INVOCATION struct invocation call = { 0 };
	const struct work work = {
		.function = run_checker, .arg = &call, .fds = &image, .fd_count = 1
	};
	AUTO_TASK struct task task = NO_TASK;
	struct error err;
	bool ended;

	if (!checker)
		return xprintf("it was not checked: no checker of %s is known to only read.", type);
	strv_split(&call.args, checker, " ");
	strv_addf(&call.args, "/proc/self/fd/%d", image);
	if (task_spawn(&task, checker, &work, &err))
		return xprintf("it was not checked: %s.", err.text);
	task_release(&task);
	task_wait(&task, min_i64(now_ns() + LONGEST_CHECK_NS, task_end_of_run_ns()), &err);
	ended = task.ended;
	task_stop(&task, &err);
	*output = logtail_since(&task.shared->log, 0);
	if (!ended)
		return xprintf("%s was stopped before it had a verdict.", task.name);
	if (task.shared->error.text[0])
		return xprintf("it was not checked: %s.", task.shared->error.text);
	if (program_check_status(task.name, task.status, &err) == 0)
		return xprintf("%s found no error.", task.name);
	return xprintf("%s. That need not mean damage: an image that was not unmounted "
		       "cleanly is expected to look inconsistent.",
		       err.text);
}

static void keep_text(const char *folder, const char *name, const char *text)
{
	AUTO_FREE char *path = xprintf("%s/%s", folder, name);
	AUTO_CLOSE int fd = text ? output_create(path) : -1;

	if (fd >= 0 && fd_write_all(fd, text, strlen(text)))
		unlink(path);
}

/* Returns why the image was not kept, or NULL. Its holes count, as some filesystems have none. */
static const char *keep_image(const char *folder, int image)
{
	AUTO_FREE char *path = xprintf("%s/image", folder);
	const off_t size = lseek(image, 0, SEEK_END);
	AUTO_CLOSE int copy = -1;
	struct statvfs space;

	if ((uint64_t)size > LARGEST_IMAGE_BYTES)
		return "it is larger than 8G";
	if (statvfs(folder, &space) || (uint64_t)size > space.f_bavail * space.f_frsize / 2)
		return "it could take over half of the free space";
	copy = output_create(path);
	if (copy < 0)
		return "its file cannot be made";
	/* The image may hold files for root alone. F_SETFL clears O_APPEND. */
	fchmod(copy, 0600);
	if (fcntl(copy, F_SETFL, 0) == 0 && ftruncate(copy, size) == 0 &&
	    image_copy(image, copy, (uint64_t)size, IGNORED_ERROR) == 0)
		return NULL;
	unlink(path);
	return "copying it failed or was interrupted";
}

void failed_image_examine(int image, const char *type, const char *console, struct sample *sample)
{
	AUTO_FREE char *output = NULL;
	AUTO_FREE char *verdict = check(image, type, &output);
	AUTO_FREE char *folder = NULL;
	const char *why_not = "three others are there already";

	if (output_count_sample_folders(FAILURES_SUFFIX) < MOST_FOLDERS) {
		folder = output_make_sample_folder(FAILURES_SUFFIX, sample->number, IGNORED_ERROR);
		why_not = "its folder cannot be made";
	}
	if (folder) {
		sample->kept = text_intern(strrchr(folder, '/') + 1);
		keep_text(folder, "console.txt", console);
		keep_text(folder, "check.txt", output);
		why_not = keep_image(folder, image);
	}
	if (why_not)
		text_replace(&verdict, xprintf("%s The image was not kept: %s.", verdict, why_not));
	sample->check = text_intern(verdict);
}
