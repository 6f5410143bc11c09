#include "harness/sys/priority.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* These constants are from linux/ioprio.h, which headers before Linux 5.15 lack. */
#define WHO_PROCESS 1
#define CLASS_SHIFT 13
#define LOWEST_LEVEL 7
#define USUAL_LEVEL 4

enum io_class {
	CLASS_REALTIME = 1,
	CLASS_BEST_EFFORT,
	CLASS_IDLE
};

static const struct {
	const char *name;
	const char *aliases; /* with the number that ionice -c takes */
} classes[] = {
	[CLASS_REALTIME] = { "realtime", "realtime real-time rt 1" },
	[CLASS_BEST_EFFORT] = { "best-effort", "best-effort be 2" },
	[CLASS_IDLE] = { "idle", "idle 3" },
};

/* Returns the value for ioprio_set(), or -1. */
static int parse(const char *text, struct error *err)
{
	const char *name = text_before(text, ":");
	const char *colon = strchr(text, ':');
	AUTO_STRV struct strv choices = { 0 };
	uint64_t level = USUAL_LEVEL;

	for (int class = CLASS_REALTIME; class <= CLASS_IDLE; class ++) {
		strv_add(&choices, classes[class].name);
		if (!text_names_any(name, classes[class].aliases))
			continue;
		if (class == CLASS_IDLE)
			return colon ? fail(err, "idle has no levels") : class << CLASS_SHIFT;
		if (colon && parse_count(colon + 1, 0, LOWEST_LEVEL, &level, err))
			return -1;
		return class << CLASS_SHIFT | (int)level;
	}
	error_set(err, "\"%s\" is no class of I/O priority", name);
	return fail_with_choices(err, name, &choices);
}

const char *ionice_spell(const char *text, struct error *err)
{
	const int value = parse(text, err);

	if (value < 0)
		return NULL;
	if (value >> CLASS_SHIFT == CLASS_IDLE)
		return classes[CLASS_IDLE].name;
	return intern_printf("%s:%d", classes[value >> CLASS_SHIFT].name, value & LOWEST_LEVEL);
}

int ionice_set(pid_t pid, const char *text, struct error *err)
{
	const int value = parse(text, err);

	if (value < 0)
		return -1;
	if (syscall(SYS_ioprio_set, WHO_PROCESS, pid, value))
		return fail_errno(err, "cannot set that priority");
	if (syscall(SYS_ioprio_get, WHO_PROCESS, pid) != value)
		return fail(err, "the kernel does not take that priority");
	return 0;
}

int nice_set(pid_t pid, int nice, struct error *err)
{
	if (setpriority(PRIO_PROCESS, (id_t)pid, nice))
		return fail_errno(err, "cannot set that priority");
	if (getpriority(PRIO_PROCESS, (id_t)pid) != nice)
		return fail(err, "the kernel does not take that priority");
	return 0;
}
