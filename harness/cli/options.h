/* A subcommand's options as a table, which drives both the parsing and --help. */
#pragma once

#include <stdio.h>

#include "lib/util/privacy.h"
#include "lib/util/strv.h"

enum option_type {
	OPTION_FLAG, /* sets a bool */
	OPTION_TEXT, /* sets a const char *; the last one given holds */
	OPTION_LIST, /* adds to a struct strv */
	OPTION_HEADING, /* in --help only */
};

struct option_row {
	const char *name; /* NULL for a letter alone */
	char letter;
	enum option_type type;
	size_t offset; /* into the subcommand's own structure */
	const char *argument;
	const char *help;
	enum privacy privacy; /* of its value, where a command line is recorded */
};

struct usage {
	const char *command;
	const char *synopsis;
	const struct option_row *rows;
	size_t row_count;
	const char *closing;
};

enum parsed {
	PARSED_FAILED = -1,
	PARSED_OK,
	PARSED_HELP, /* the help has been printed */
};

/* An option as it was given. */
struct choice {
	const struct option_row *row;
	const char *value; /* NULL for a flag */
	bool off; /* it only takes back an earlier choice */
	size_t line; /* in a file; 0 on the command line */
};

struct choices {
	struct choice *items;
	size_t count;
};

#define AUTO_CHOICES __attribute__((cleanup(choices_free)))

/* The last of that option, or NULL. */
const struct choice *choices_find(const struct choices *choices, const struct option_row *row);
void choices_store(const struct choices *choices, void *values);
void choices_free(struct choices *choices);

/* Frees the lists among the values. */
void options_free(const struct usage *usage, void *values);
/* Adds what is given, pointing into argv. Operands become choices of `operands`, if not NULL. */
enum parsed options_scan(const struct usage *usage, int argc, char **argv,
			 const struct option_row *operands, struct choices *given,
			 struct error *err);
/* argv[0] is the subcommand. With `operands` NULL, there must be none. */
enum parsed options_parse(const struct usage *usage, int argc, char **argv, void *values,
			  struct strv *operands, struct error *err);
