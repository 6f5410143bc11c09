/*
 * floor TRACE: makes the system calls of a trace again with nothing between them, and prints the
 * wall and CPU seconds that they took. A trace of the real code cannot fall out of step with it.
 * `trace_calls` in tests/bench/workloads.bash writes one, with lines such as:
 *
 *	[ 257] openat(3, "\x61\x62", 0xa0000) = 4
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/clock.h"
#include "lib/util/error.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define MOST_ARGUMENTS 6
#define BUFFER_BYTES ((size_t)16 * 1024 * 1024)

struct call {
	long number;
	long arguments[MOST_ARGUMENTS];
	long result;
};

static struct call *calls;
static size_t call_count;
/* Every call reads from this or writes to it. It starts as noise, which no disk can squeeze. */
static uint64_t buffer[BUFFER_BYTES / sizeof(uint64_t)] __attribute__((aligned(4096)));

static char *parse_path(const char *text)
{
	char *path = xcalloc(strlen(text), 1);

	for (size_t i = 0; text_starts(text, "\\x"); text += strlen("\\x00"))
		path[i++] = (char)strtol(text + strlen("\\x"), NULL, 16);
	return path;
}

static int parse_argument(const struct call *call, const char *text, long *value)
{
	static const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = 1 } };
	char *end;

	if (text_is(text, "\"\"...")) {
		*value = (long)buffer;
	} else if (*text == '"') {
		*value = (long)parse_path(text + 1);
	} else if (!text_is(text, "NULL")) {
		*value = strtol(text, &end, 0);
		while (*end == '|')
			*value |= strtol(end + 1, &end, 0);
		/* No flag is that high, so it is the address of a structure. */
		if (text_starts(text, "0x") && *value > UINT32_MAX)
			*value = call->number == SYS_utimensat ? (long)times : (long)buffer;
		return end == text ? -1 : 0;
	}
	return 0;
}

static int parse_call(char *line, struct call *call)
{
	char *arguments = strchr(line, '(');
	char *end = strchr(line, ')');
	const char *result = end ? strchr(end, '=') : NULL;

	if (*line != '[' || !arguments || !result)
		return -1;
	call->number = strtol(line + 1, NULL, 10);
	call->result = strtol(result + 1, NULL, 0);
	*end = '\0';
	arguments++;
	for (size_t i = 0; arguments && i < MOST_ARGUMENTS; i++) {
		const char *text = strsep(&arguments, ",");

		if (parse_argument(call, text + strspn(text, " "), &call->arguments[i]))
			return -1;
	}
	if ((call->number == SYS_read || call->number == SYS_write) &&
	    (size_t)call->arguments[2] > BUFFER_BYTES)
		return -1;
	return 0;
}

static int read_trace(const char *path, struct error *err)
{
	FILE *trace = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	int result = 0;

	if (!trace)
		return fail_errno(err, "cannot read %s", path);
	while (result == 0 && getline(&line, &capacity, trace) > 0)
		if (parse_call(line, ARRAY_PUSH(calls, call_count)))
			result = fail(err, "%s:%zu: cannot replay this", path, call_count);
	fclose(trace);
	return result;
}

static int replay(struct error *err)
{
	for (size_t i = 0; i < call_count; i++) {
		const long *with = calls[i].arguments;
		const long result = syscall(calls[i].number, with[0], with[1], with[2], with[3],
					    with[4], with[5]);

		if (result != calls[i].result)
			return fail(err, "call %zu of the trace gave %ld, not %ld", i + 1, result,
				    calls[i].result);
	}
	return 0;
}

static int measure(const char *path, struct error *err)
{
	int64_t start_ns;
	int64_t start_cpu_ns;

	if (read_trace(path, err))
		return -1;
	for (size_t i = 0; i < COUNT_OF(buffer); i++)
		buffer[i] = seed_mix(0, i);
	start_cpu_ns = own_cpu_ns();
	start_ns = now_ns();
	if (replay(err))
		return -1;
	printf("%.6f %.6f\n", (double)(now_ns() - start_ns) / (double)NS_PER_S,
	       (double)(own_cpu_ns() - start_cpu_ns) / (double)NS_PER_S);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (argc != 2) {
		fputs("usage: floor TRACE\n", stderr);
		return 2;
	}
	if (measure(argv[1], &err) == 0)
		return 0;
	error_print(&err);
	return 1;
}
