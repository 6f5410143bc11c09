#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/tree.h"
#include "lib/util/program.h"

int scratch_enter(void **state)
{
	char *path = xstrdup("/tmp/contest-test-XXXXXX");

	*state = path;
	return mkdtemp(path) ? chdir(path) : -1;
}

int scratch_leave(void **state)
{
	AUTO_FREE char *path = *state;
	struct error err;

	return chdir("/") || tree_remove(path, NULL, &err) ? -1 : 0;
}

void check_success(bool succeeded, const struct error *err, const char *file, int line)
{
	if (!succeeded)
		_assert_string_equal(err->text, "(no error)", file, line);
}

void check_failure(bool failed, const struct error *err, const char *words, const char *file,
		   int line)
{
	if (!failed || !strstr(err->text, words))
		_assert_string_equal(failed ? err->text : "(no error)", words, file, line);
}

void check_near(double value, double expected, double margin, const char *file, int line)
{
	AUTO_FREE char *claim = xprintf("%.12g is within %g of %.12g", value, margin, expected);

	_assert_true(fabs(value - expected) <= margin, claim, file, line);
}

void shell(const char *command)
{
	AUTO_INVOCATION struct invocation call = { 0 };
	struct error err;

	strv_split(&call.args, "/bin/sh -ec", " ");
	strv_add(&call.args, command);
	if (program_run(&call, &err))
		assert_string_equal(command, "(a command that succeeds)");
}

void assert_taken_equal(char *text, const char *expected)
{
	AUTO_FREE char *owned = text;

	assert_string_equal(owned ? owned : "(null)", expected);
}
