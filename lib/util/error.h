/*
 * Errors travel up as text and are printed once, as "contest: what failed: why; what to do".
 * A function that can fail takes a struct error last and returns -1 (or NULL) after filling it.
 */
#pragma once

#include "lib/util/base.h"

struct error {
	char text[4096];
	const char *option; /* that it is about, if that is known: see error_about() */
	const char *value;
};

void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds ": " and the text of errno. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the context and ": " in front of what is there. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Names the option that the error is about, without dashes, unless one is named already. Of a
 * repeated option it is the one that has `value` in it, which may be NULL. A plan's line follows.
 */
void error_about(struct error *err, const char *option, const char *value);
/* The same, and puts "--OPTION VALUE: " in front. */
void error_in_option(struct error *err, const char *option, const char *value);
void error_print(const struct error *err);
/* Prints a line on standard error as error_print() does, for what stops nothing. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* The error argument of a call whose failure needs no explanation. */
#define IGNORED_ERROR (&(struct error){ 0 })
/* Gives the steps of a clean-up `err` until one has failed, so that the first error is kept. */
#define FIRST_ERROR(result, err) ((result) ? IGNORED_ERROR : (err))

/* These serve "return fail(...)". They are macros, so that compilers and analysers see the -1. */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_within(...) (error_prefix(__VA_ARGS__), -1)
#define fail_adding(...) (error_append(__VA_ARGS__), -1)
#define fail_about(...) (error_about(__VA_ARGS__), -1)
#define fail_in_option(...) (error_in_option(__VA_ARGS__), -1)
