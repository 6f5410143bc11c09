#include "harness/cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

#define FIRST_LONG_CODE 256
#define HELP_COLUMN 24

void print_help_entry(const char *left, int column, const char *help)
{
	AUTO_STRV struct strv lines = { 0 };

	if (strlen(left) >= (size_t)column) {
		puts(left);
		left = "";
	}
	strv_split(&lines, help, "\n");
	for (size_t i = 0; i < lines.count; i++)
		printf("%-*s%s\n", column, i ? "" : left, lines.items[i]);
}

static void print_row(const struct field *row)
{
	AUTO_FREE char *letter =
		row->letter ? xprintf("-%c%s", row->letter, row->name ? ", " : "") : xstrdup("");
	AUTO_FREE char *left = xprintf("  %s%s%s %s", letter, row->name ? "--" : "",
				       row->name ?: "", row->argument ?: "");

	print_help_entry(left, HELP_COLUMN, row->help);
}

static void print_help(const struct usage *usage)
{
	printf("Usage: contest %s%s%s", usage->command, *usage->command ? " " : "",
	       usage->synopsis);
	for (size_t i = 0; i < usage->row_count; i++) {
		const struct field *row = &usage->rows[i];

		if (!i || !row->help)
			printf("\n%s:\n", row->heading ?: "Options");
		if (row->help)
			print_row(row);
	}
	if (usage->closing)
		printf("\n%s", usage->closing);
}

const struct given_option *given_options_find(const struct given_options *choices, const char *name)
{
	for (size_t i = choices->count; i-- > 0;)
		if (text_is(choices->items[i].row->name, name))
			return &choices->items[i];
	return NULL;
}

void given_options_add(struct given_options *choices, struct given_option choice)
{
	*ARRAY_PUSH(choices->items, choices->count) = choice;
}

int fail_at_choice(struct error *err, const struct given_option *choice)
{
	return choice->file ? fail_within(err, "%s:%zu", choice->file, choice->line) : -1;
}

static int store(const struct given_option *choice, void *values, struct error *err)
{
	const char *value = choice->value ?: "yes";

	if (text_names_any(choice->row->argument ?: "", "FILE PATH"))
		value = text_intern_taken(path_with_home(value));
	if (choice->off || field_set(choice->row, value, values, err) == 0)
		return 0;
	error_in_option(err, choice->row->name, NULL);
	return fail_at_choice(err, choice);
}

int given_options_store(const struct given_options *choices, void *values, struct error *err)
{
	for (size_t i = 0; i < choices->count; i++)
		if (store(&choices->items[i], values, err))
			return -1;
	return 0;
}

void given_options_free(struct given_options *choices)
{
	free(choices->items);
	*choices = (struct given_options){ 0 };
}

void options_free(const struct usage *usage, void *values)
{
	for (size_t i = 0; i < usage->row_count; i++)
		if (usage->rows[i].type == FIELD_TEXTS)
			strv_free((void *)((char *)values + usage->rows[i].offset));
}

static int code_of(const struct usage *usage, size_t index)
{
	return usage->rows[index].letter ? usage->rows[index].letter : FIRST_LONG_CODE + (int)index;
}

static void describe_for_getopt(const struct usage *usage, struct option *longs, char *letters)
{
	letters = stpcpy(letters, "-:h");
	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (size_t i = 0; i < usage->row_count; i++) {
		const struct field *row = &usage->rows[i];
		const bool takes = row->type != FIELD_FLAG;

		if (row->name)
			*longs++ =
				(struct option){ row->name, takes ? required_argument : no_argument,
						 NULL, code_of(usage, i) };
		if (row->letter)
			*letters++ = row->letter;
		if (row->letter && takes)
			*letters++ = ':';
	}
}

/* getopt takes abbreviations, which a new option could make ambiguous in users' scripts. */
static bool is_abbreviated(const char *word, const struct field *row)
{
	return text_starts(word, "--") && row->name && strcspn(word + 2, "=") != strlen(row->name);
}

static int take_option(const struct usage *usage, int code, const char *word,
		       struct given_options *given, struct error *err)
{
	if (code == ':')
		return fail(err, "%s needs a value", word);
	for (size_t i = 0; i < usage->row_count; i++) {
		if (code_of(usage, i) == code && !is_abbreviated(word, &usage->rows[i])) {
			given_options_add(
				given, (struct given_option){ &usage->rows[i], .value = optarg });
			return 0;
		}
	}
	return fail(err, "unknown option %s", word);
}

static int take_operand(const char *word, const struct field *operands, struct given_options *given,
			struct error *err)
{
	if (!operands)
		return fail(err, "unexpected argument \"%s\"", word);
	given_options_add(given, (struct given_option){ operands, .value = word });
	return 0;
}

enum parsed options_scan(const struct usage *usage, int argc, char **argv,
			 const struct field *operands, struct given_options *given,
			 struct error *err)
{
	AUTO_FREE struct option *longs = xcalloc(usage->row_count + 2, sizeof(*longs));
	AUTO_FREE char *letters = xcalloc(usage->row_count + 2, 2);
	int result = 0;
	int code;

	describe_for_getopt(usage, longs, letters);
	optind = 0;
	for (int at = 1; !result && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
	     at = optind) {
		if (code == 'h') {
			print_help(usage);
			return PARSED_HELP;
		}
		result = code == 1 ? take_operand(optarg, operands, given, err) :
				     take_option(usage, code, argv[at], given, err);
	}
	for (; !result && optind < argc; optind++)
		result = take_operand(argv[optind], operands, given, err);
	if (result)
		error_append(err, "; see \"contest %s%s--help\"", usage->command,
			     *usage->command ? " " : "");
	return result ? PARSED_FAILED : PARSED_OK;
}

enum parsed options_parse(const struct usage *usage, int argc, char **argv, void *values,
			  struct strv *operands, struct error *err)
{
	static const struct field operand = { .type = FIELD_TEXTS };
	AUTO_GIVEN_OPTIONS struct given_options given = { 0 };
	const enum parsed parsed =
		options_scan(usage, argc, argv, operands ? &operand : NULL, &given, err);

	for (size_t i = 0; !parsed && i < given.count; i++) {
		if (given.items[i].row == &operand)
			strv_add(operands, given.items[i].value);
		else if (store(&given.items[i], values, err))
			return PARSED_FAILED;
	}
	return parsed;
}
