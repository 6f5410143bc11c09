/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/util/error.h"

/* cmocka has a macro of this name too, and the tests use neither. */
#undef fail
#include <cmocka.h>

#define PROPERTY_SEED 20030218
#define PROPERTY_CASES 2000

/* The test runs in an empty working directory of its own. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(function) \
	cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)

/* The test's name instead of cmocka's unused state parameter. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* For calls that take `&err`, a struct error in scope. */
#define assert_succeeds(call) check_success((call) == 0, &err, __FILE__, __LINE__)
#define assert_fails_with(call, words) check_failure((call) < 0, &err, words, __FILE__, __LINE__)
#define assert_near(value, expected, margin) check_near(value, expected, margin, __FILE__, __LINE__)

void check_success(bool succeeded, const struct error *err, const char *file, int line);
void check_failure(bool failed, const struct error *err, const char *words, const char *file,
		   int line);
void check_near(double value, double expected, double margin, const char *file, int line);
/* Fails the test unless the shell command succeeds. */
void shell(const char *command);
/* Frees `text`. */
void assert_taken_equal(char *text, const char *expected);
