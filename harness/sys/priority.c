#include "harness/sys/priority.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* From linux/ioprio.h, which headers before Linux 5.15 lack. */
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

static int parse(const char *text, enum io_class *class, uint64_t *level, struct error *err)
{
	AUTO_FREE char *name = text_trim(must(strndup(text, strcspn(text, ":"))));
	AUTO_STRV struct strv choices = { 0 };
	const char *colon = strchr(text, ':');

	for (*class = CLASS_REALTIME; *class <= CLASS_IDLE; ++*class) {
		strv_add(&choices, classes[*class].name);
		if (!text_names_any(name, classes[*class].aliases))
			continue;
		*level = *class == CLASS_IDLE ? 0 : USUAL_LEVEL;
		if (colon && *class == CLASS_IDLE)
			return fail(err, "idle has no levels");
		return colon ? parse_count(colon + 1, 0, LOWEST_LEVEL, level, err) : 0;
	}
	error_set(err, "\"%s\" is no class of I/O priority", name);
	fail_with_choices(err, name, &choices);
	return -1;
}

const char *ionice_spell(const char *text, struct error *err)
{
	enum io_class class;
	uint64_t level;

	if (parse(text, &class, &level, err))
		return NULL;
	if (class == CLASS_IDLE)
		return classes[class].name;
	return text_intern_taken(xprintf("%s:%d", classes[class].name, (int)level));
}

int ionice_set(pid_t pid, const char *text, struct error *err)
{
	enum io_class class;
	uint64_t level;
	int value;

	if (parse(text, &class, &level, err))
		return -1;
	value = (int)(class << CLASS_SHIFT | level);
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
