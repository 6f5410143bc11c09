#include "harness/sys/stacks.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

#define TEXT_BYTES 4096

enum wait_source stacks_source(void)
{
	AUTO_FREE char *stack = file_text("/proc/self/stack");

	/*
	 * The kernel has wchan only if it has its own symbols. One without stacks may lack an
	 * unwinder too, and its wchan then names whatever an earlier call left on the stack.
	 */
	if (!file_exists("/proc/self/wchan") || !file_exists("/proc/self/stack"))
		return WAITS_FROM_STATE;
	return stack && strstr(stack, "+0x") ? WAITS_FROM_STACK : WAITS_FROM_WCHAN;
}

struct thread_files stacks_thread(pid_t id)
{
	return (struct thread_files){ id, { -1, -1, -1, -1 } };
}

void stacks_close(struct thread_files *thread)
{
	for (size_t i = 0; i < THREAD_FILES; i++)
		close_at(&thread->fds[i]);
}

/* The text is empty if the file cannot be read. */
static char *read_file(struct thread_files *thread, enum thread_file file, char text[TEXT_BYTES])
{
	static const char *const names[THREAD_FILES] = { "stat", "stack", "wchan", "syscall" };
	ssize_t got;

	if (thread->fds[file] < 0) {
		AUTO_FREE char *path =
			sys_path("/proc/%d/task/%d/%s", thread->id, thread->id, names[file]);

		thread->fds[file] = open(path, O_RDONLY | O_CLOEXEC);
	}
	got = pread(thread->fds[file], text, TEXT_BYTES - 1, 0);
	text[got > 0 ? got : 0] = '\0';
	return text;
}

static char state_of(struct thread_files *thread)
{
	char text[TEXT_BYTES];
	const char *name_end = strrchr(read_file(thread, THREAD_STAT, text), ')');

	if (!name_end || name_end[1] != ' ' || name_end[2] == 'Z' || name_end[2] == 'X')
		return 0;
	return name_end[2];
}

/* Every stack has these functions, at one end or the other. */
static bool is_common_frame(const char *function)
{
	static const char *const starts[] = {
		"__switch_to",	 "__schedule",	   "schedule",		 "io_schedule",
		"entry_SYSCALL", "do_syscall_",	   "x64_sys_call",	 "el0",
		"do_el0",	 "invoke_syscall", "asm_exc_",		 "handle_syscall",
		"fork_handler",	 "userspace",	   "new_thread_handler",
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts(function, starts[i]))
			return true;
	return false;
}

/* Adds the function without its offset, its module, or a compiler's suffix such as ".isra.0". */
static void add_outer_frame(char folded[FOLDED_STACK_BYTES], const char *function)
{
	const size_t length = strcspn(function, ".+ \n;");
	const size_t used = strlen(folded);

	if (!length || isdigit((unsigned char)*function) || is_common_frame(function) ||
	    used + length + 2 > FOLDED_STACK_BYTES)
		return;
	memmove(folded + length + (used > 0), folded, used + 1);
	memcpy(folded, function, length);
	if (used)
		folded[length] = ';';
}

/* A wait for a page looks the same in wchan whether the page is being read or synced. */
static void add_system_call(struct thread_files *thread, char folded[FOLDED_STACK_BYTES])
{
	static const struct {
		long number;
		const char *function;
	} calls[] = {
		{ SYS_read, "read()" },	      { SYS_readv, "readv()" },
		{ SYS_pread64, "pread64()" }, { SYS_getdents64, "getdents64()" },
		{ SYS_fsync, "fsync()" },     { SYS_fdatasync, "fdatasync()" },
		{ SYS_msync, "msync()" },     { SYS_sync, "sync()" },
		{ SYS_syncfs, "syncfs()" },
	};
	char text[TEXT_BYTES];

	read_file(thread, THREAD_SYSCALL, text);
	for (size_t i = 0; isdigit((unsigned char)*text) && i < COUNT_OF(calls); i++)
		if (strtol(text, NULL, 10) == calls[i].number)
			add_outer_frame(folded, calls[i].function);
}

char stacks_read(struct thread_files *thread, enum wait_source source,
		 char folded[FOLDED_STACK_BYTES])
{
	const char state = state_of(thread);
	char text[TEXT_BYTES];

	*folded = '\0';
	if (!state || state == 'R')
		return state;
	if (source == WAITS_FROM_STACK) {
		for (const char *at = read_file(thread, THREAD_STACK, text);
		     (at = strstr(at, ">] ")); at++)
			add_outer_frame(folded, at + strlen(">] "));
	} else {
		if (source == WAITS_FROM_WCHAN)
			add_outer_frame(folded, read_file(thread, THREAD_WCHAN, text));
		if (state == 'D')
			add_system_call(thread, folded);
	}
	/* The thread may have woken meanwhile. */
	if (*folded)
		return state;
	return state_of(thread);
}
