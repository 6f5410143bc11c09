/* Finding and running other programs. Arguments are lists: nothing here involves a shell. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/util/error.h"
#include "lib/util/strv.h"

/* Looks on PATH, then in the sbin directories, which an ordinary user's PATH lacks. */
char *program_find(const char *name);
/* Fails, naming the Debian package to install, unless the program is there. */
int program_require(const char *name, const char *package, struct error *err);
/* Finds a path from the top of contest's checkout or installation; NULL if it is not there. */
char *program_sibling(const char *path);
/* What the user types for one of contest's scripts: scripts/NAME in a checkout, or contest-NAME. */
char *program_script_name(const char *name);

struct invocation {
	struct strv args;
	struct strv env; /* empty: this process's environment */
	const char *dir; /* NULL: this process's working directory */
	bool muted; /* its standard error goes nowhere */
};

#define AUTO_INVOCATION __attribute__((cleanup(invocation_free)))
void invocation_free(struct invocation *call);

/* Replaces this process; returns only on failure. */
int program_exec(const struct invocation *call, struct error *err);
/* Starts the program. With an `output_fd` other than -1, its standard output goes there. */
pid_t program_start(const struct invocation *call, int output_fd);
/* The same, and sets *output_fd to a pipe from which its standard output can be read. */
pid_t program_start_piped(const struct invocation *call, int *output_fd);
/* Waits for its end, which must be exit status 0. */
int program_finish(const struct invocation *call, pid_t pid, struct error *err);
/* Runs the program to its end, which must be exit status 0. */
int program_run(const struct invocation *call, struct error *err);
/* What "PROGRAM ARGUMENT..." prints; NULL if it fails. The list ends with NULL. */
char *program_output(const char *name, ...) __attribute__((sentinel));
/* Cuts such an output down to its first line, in place. */
char *first_line_of(char *output);
#define program_ask(...) first_line_of(program_output(__VA_ARGS__))
/* Fails with "WHAT exited with status 2" or the like, unless the wait status is success. */
int program_check_status(const char *what, int status, struct error *err);
