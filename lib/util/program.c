#include "lib/util/program.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

static bool is_program(const char *path)
{
	return file_is_regular(path) && access(path, X_OK) == 0;
}

char *program_find(const char *name)
{
	AUTO_STRV struct strv dirs = { 0 };
	const char *search = getenv("PATH");

	if (strchr(name, '/'))
		return is_program(name) ? xstrdup(name) : NULL;
	strv_split(&dirs, search ? search : "/usr/local/bin:/usr/bin:/bin", ":");
	strv_split(&dirs, "/usr/local/sbin:/usr/sbin:/sbin", ":");
	for (size_t i = 0; i < dirs.count; i++) {
		char *path = xprintf("%s/%s", dirs.items[i], name);

		/* A relative entry would name another place once a job has changed directory. */
		if (*path == '/' && is_program(path))
			return path;
		free(path);
	}
	return NULL;
}

int program_require(const char *name, const char *package, struct error *err)
{
	AUTO_FREE char *path = program_find(name);

	if (path)
		return 0;
	error_set(err, "%s is not installed", name);
	if (package)
		error_append(err, "; install the package %s", package);
	return -1;
}

char *program_sibling(const char *path)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *directory = program ? path_parent(program) : NULL;

	if (!directory || !file_exists("%s/../%s", directory, path))
		return NULL;
	return xprintf("%s/../%s", directory, path);
}

char *program_script_name(const char *name)
{
	AUTO_FREE char *script = xprintf("scripts/%s", name);
	AUTO_FREE char *in_checkout = program_sibling(script);

	return xprintf("%s%s", in_checkout ? "scripts/" : "contest-", name);
}

void invocation_free(struct invocation *call)
{
	strv_free(&call->args);
	strv_free(&call->env);
}

int program_exec(const struct invocation *call, struct error *err)
{
	AUTO_FREE char *path = program_find(call->args.items[0]);

	if (!path)
		return fail(err, "%s is not installed", call->args.items[0]);
	if (call->dir && chdir(call->dir))
		return fail_errno(err, "cannot enter %s", call->dir);
	execve(path, call->args.items, call->env.count ? call->env.items : environ);
	return fail_errno(err, "cannot run %s", path);
}

int program_check_status(const char *what, int status, struct error *err)
{
	if (WIFSIGNALED(status))
		return fail(err, "%s was killed by signal %d (%s)", what, WTERMSIG(status),
			    strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return fail(err, "%s exited with status %d", what, WEXITSTATUS(status));
	return 0;
}

pid_t program_start(const struct invocation *call, int output_fd)
{
	const pid_t pid = fork();
	struct error err;

	if (pid != 0)
		return pid;
	if (output_fd >= 0)
		dup2(output_fd, STDOUT_FILENO);
	if (call->muted)
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
	program_exec(call, &err);
	error_print(&err);
	_exit(127);
}

pid_t program_start_piped(const struct invocation *call, int *output_fd)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	*output_fd = ends[0];
	pid = program_start(call, ends[1]);
	close_at(&ends[1]);
	return pid;
}

int program_finish(const struct invocation *call, pid_t pid, struct error *err)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return fail_errno(err, "cannot run %s", call->args.items[0]);
	return program_check_status(call->args.items[0], status, err);
}

int program_run(const struct invocation *call, struct error *err)
{
	return program_finish(call, program_start(call, -1), err);
}

char *program_output(const char *name, ...)
{
	AUTO_INVOCATION struct invocation call = { .muted = true };
	char *output;
	va_list args;
	int fd = -1;
	pid_t pid;

	strv_add(&call.args, name);
	va_start(args, name);
	for (const char *arg; (arg = va_arg(args, const char *));)
		strv_add(&call.args, arg);
	va_end(args);
	pid = program_start_piped(&call, &fd);
	output = fd_read_all(fd);
	close_at(&fd);
	if (program_finish(&call, pid, IGNORED_ERROR))
		text_replace(&output, NULL);
	return output;
}

char *first_line_of(char *output)
{
	if (output)
		output[strcspn(output, "\n")] = '\0';
	return output ? text_trim(output) : NULL;
}
