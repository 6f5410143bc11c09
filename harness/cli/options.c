#include "harness/cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

#define FIRST_LONG_CODE 256
#define HELP_COLUMN 24

static void print_row(const struct option_row *row)
{
	AUTO_FREE char *letter =
		row->letter ? xprintf("-%c%s", row->letter, row->name ? ", " : "") : xstrdup("");
	AUTO_FREE char *left = NULL;
	AUTO_STRV struct strv lines = { 0 };

	if (row->type == OPTION_HEADING) {
		printf("\n%s:\n", row->help);
		return;
	}
	left = xprintf("  %s%s%s %s", letter, row->name ? "--" : "", row->name ? row->name : "",
		       row->argument ? row->argument : "");
	if (strlen(left) >= HELP_COLUMN) {
		puts(left);
		*left = '\0';
	}
	strv_split(&lines, row->help, "\n");
	for (size_t i = 0; i < lines.count; i++)
		printf("%-*s%s\n", HELP_COLUMN, i ? "" : left, lines.items[i]);
}

static void print_help(const struct usage *usage)
{
	printf("Usage: contest %s%s%s", usage->command, *usage->command ? " " : "",
	       usage->synopsis);
	for (size_t i = 0; i < usage->row_count; i++)
		print_row(&usage->rows[i]);
	if (usage->closing)
		printf("\n%s", usage->closing);
}

const struct choice *choices_find(const struct choices *choices, const struct option_row *row)
{
	for (size_t i = choices->count; i-- > 0;)
		if (choices->items[i].row == row)
			return &choices->items[i];
	return NULL;
}

static void store(const struct choice *choice, void *field)
{
	const char *argument = choice->row->argument;
	const char *value = choice->value;

	if (argument && text_names_any(argument, "FILE PATH"))
		value = text_intern_taken(path_with_home(value));
	if (choice->row->type == OPTION_FLAG)
		*(bool *)field = true;
	else if (choice->row->type == OPTION_TEXT)
		*(const char **)field = value;
	else
		strv_add(field, value);
}

void choices_store(const struct choices *choices, void *values)
{
	for (size_t i = 0; i < choices->count; i++)
		store(&choices->items[i], (char *)values + choices->items[i].row->offset);
}

void choices_free(struct choices *choices)
{
	free(choices->items);
	*choices = (struct choices){ 0 };
}

void options_free(const struct usage *usage, void *values)
{
	for (size_t i = 0; i < usage->row_count; i++)
		if (usage->rows[i].type == OPTION_LIST)
			strv_free((void *)((char *)values + usage->rows[i].offset));
}

static void add_choice(struct choices *given, const struct option_row *row, const char *value)
{
	*ARRAY_PUSH(given->items, given->count) = (struct choice){ .row = row, .value = value };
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
		const struct option_row *row = &usage->rows[i];
		const bool takes = row->type != OPTION_FLAG;

		if (row->type == OPTION_HEADING)
			continue;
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
static bool is_abbreviated(const char *word, const struct option_row *row)
{
	return text_starts(word, "--") && row->name && strcspn(word + 2, "=") != strlen(row->name);
}

static int take_option(const struct usage *usage, int code, const char *word, struct choices *given,
		       struct error *err)
{
	if (code == ':')
		return fail(err, "%s needs a value", word);
	for (size_t i = 0; i < usage->row_count; i++) {
		if (code_of(usage, i) == code && !is_abbreviated(word, &usage->rows[i])) {
			add_choice(given, &usage->rows[i],
				   usage->rows[i].type == OPTION_FLAG ? NULL : optarg);
			return 0;
		}
	}
	return fail(err, "unknown option %s", word);
}

static int take_operand(const char *word, const struct option_row *operands, struct choices *given,
			struct error *err)
{
	if (!operands)
		return fail(err, "unexpected argument \"%s\"", word);
	add_choice(given, operands, word);
	return 0;
}

enum parsed options_scan(const struct usage *usage, int argc, char **argv,
			 const struct option_row *operands, struct choices *given,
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
	static const struct option_row operand = { .type = OPTION_LIST };
	AUTO_CHOICES struct choices given = { 0 };
	const enum parsed parsed =
		options_scan(usage, argc, argv, operands ? &operand : NULL, &given, err);

	for (size_t i = 0; i < given.count; i++) {
		const struct option_row *row = given.items[i].row;

		if (row == &operand)
			strv_add(operands, given.items[i].value);
		else
			store(&given.items[i], (char *)values + row->offset);
	}
	return parsed;
}
