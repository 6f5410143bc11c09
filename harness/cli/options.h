/* A subcommand's options as a table, which drives both the parsing and --help. */
#pragma once

#include <stdio.h>

#include "lib/util/field.h"

struct usage {
	const char *command;
	const char *synopsis;
	const struct field *rows; /* one with a heading alone starts a part of the help */
	size_t row_count;
	const char *closing;
};

enum parsed {
	PARSED_FAILED = -1,
	PARSED_OK,
	PARSED_HELP, /* the help has been printed */
};

/* An option as it was given. */
struct given_option {
	const struct field *row;
	const char *value; /* NULL for a flag */
	bool off; /* it only takes back an earlier choice */
	const char *file; /* NULL on the command line */
	size_t line;
};

struct given_options {
	struct given_option *items;
	size_t count;
};

#define AUTO_GIVEN_OPTIONS __attribute__((cleanup(given_options_free)))

/* The last of the option with that name, or NULL. */
const struct given_option *given_options_find(const struct given_options *choices,
					      const char *name);
void given_options_add(struct given_options *choices, struct given_option choice);
/* Parses each value into the struct `values`. An error names the value's file and line. */
int given_options_store(const struct given_options *choices, void *values, struct error *err);
/* Puts the choice's file and line, if it has them, in front of the error. Returns -1. */
int fail_at_choice(struct error *err, const struct given_option *choice);
void given_options_free(struct given_options *choices);

/* Prints `left`, and then the lines of `help` from that column on. */
void print_help_entry(const char *left, int column, const char *help);
/* Frees the lists among the values. */
void options_free(const struct usage *usage, void *values);
/* Adds what is given, pointing into argv. Operands become choices of `operands`, if not NULL. */
enum parsed options_scan(const struct usage *usage, int argc, char **argv,
			 const struct field *operands, struct given_options *given,
			 struct error *err);
/* argv[0] is the subcommand. With `operands` NULL, there must be none. */
enum parsed options_parse(const struct usage *usage, int argc, char **argv, void *values,
			  struct strv *operands, struct error *err);
