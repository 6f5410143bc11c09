/*
 * stopwatch FILE COMMAND...: runs the command, and writes what it and its children cost to FILE.
 * The shell's own timer counts only milliseconds, and no bytes.
 */
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/clock.h"

static double seconds(int64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

static int write_costs(const char *path, int64_t wall_ns, const struct rusage *usage,
		       const char *io)
{
	const int64_t user_ns = timeval_ns(usage->ru_utime);
	FILE *out = fopen(path, "we");

	if (!out)
		return -1;
	fprintf(out, "wall_s %.6f\n", seconds(wall_ns));
	fprintf(out, "cpu_s %.6f\n", seconds(user_ns + timeval_ns(usage->ru_stime)));
	fprintf(out, "user_s %.6f\n", seconds(user_ns));
	fprintf(out, "peak_mb %.3f\n", (double)usage->ru_maxrss * 1024 / 1e6);
	fprintf(out, "read_bytes %" PRId64 "\n", keyed_number(io, "rchar"));
	fprintf(out, "written_bytes %" PRId64 "\n", keyed_number(io, "wchar"));
	return fclose(out);
}

int main(int argc, char **argv)
{
	const int64_t start_ns = now_ns();
	AUTO_FREE char *io = NULL;
	struct rusage usage;
	int64_t wall_ns;
	pid_t child;
	int status;

	if (argc < 3) {
		fputs("usage: stopwatch FILE COMMAND...\n", stderr);
		return 2;
	}
	status = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
	if (status) {
		fprintf(stderr, "stopwatch: cannot run %s: %s\n", argv[2], strerror(status));
		return 1;
	}
	if (wait4(child, &status, 0, &usage) < 0 || status)
		return 1;
	wall_ns = now_ns() - start_ns;
	/* A process inherits the counts of the children that it has waited for. */
	io = file_text("/proc/self/io");
	if (write_costs(argv[1], wall_ns, &usage, io)) {
		perror(argv[1]);
		return 1;
	}
	return 0;
}
