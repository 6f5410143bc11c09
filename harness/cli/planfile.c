#include "harness/cli/planfile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "harness/cli/run_options.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

#define LONGEST_LINE 65536
#define LONGEST_NAME 48
#define MOST_SECTIONS 1000
#define MOST_KEYS 20000
/* Each section gets its own copy of the shared keys, and is set against every one of them. */
#define MOST_SECTION_KEYS 500
#define MOST_PLAN_BYTES (8 * MIB)

struct parser {
	struct planfile *file;
	const char *name; /* of the file */
	size_t number; /* of the line in hand */
	size_t section;
	size_t keys;
	uint64_t shared_bytes;
	uint64_t own_bytes; /* of all other sections together */
};

static bool starts_comment(const char *text)
{
	return *text == ';' || *text == '#';
}

static bool is_blank(const char *rest)
{
	rest += strspn(rest, " \t");
	return !*rest || starts_comment(rest);
}

const struct plan_section *planfile_section(const struct planfile *file, const char *name)
{
	for (size_t i = 1; i < file->count; i++)
		if (text_names(name, file->sections[i].name))
			return &file->sections[i];
	return NULL;
}

static int open_section(struct parser *parser, char *line, struct error *err)
{
	const size_t length = strcspn(line, "]");
	const char *name = text_before(line + 1, "]");
	struct planfile *file = parser->file;
	const struct plan_section *earlier = planfile_section(file, name);

	if (!*name || strlen(name) > LONGEST_NAME)
		return fail(err, "a section's name has 1 to %d characters", LONGEST_NAME);
	if (!is_blank(line + length + 1))
		return fail(err, "a section's name stands alone on its line, as [NAME]");
	line[length + 1] = '\0';
	parser->section = 0;
	if (text_names_any(name, "global default defaults"))
		return 0;
	if (earlier)
		return fail(err, "there is a section [%s] already, in line %zu", earlier->name,
			    earlier->line);
	if (file->count > MOST_SECTIONS)
		return fail(err, "there are more than %d sections", MOST_SECTIONS);
	parser->section = file->count;
	*ARRAY_PUSH(file->sections, file->count) =
		(struct plan_section){ .name = name, .line = parser->number };
	return 0;
}

/* A command has no comment after it, since the shell has its own uses for ";" and "#". */
bool planfile_takes_command(const char *key)
{
	const char *dot = strrchr(key, '.');

	return text_names_any(dot ? dot + 1 : key,
			      "command load-command before after during prepare reset");
}

/* Cuts the comment off `text`, which is the rest of a trimmed line. */
static const char *value_of(const char *key, char *text)
{
	char *value = text + strspn(text, " \t\v\f\r");
	char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;

	if (quote && (planfile_takes_command(key) ? !quote[1] : is_blank(quote + 1))) {
		quote[1] = '\0';
		return text_intern_taken(must(strndup(value + 1, (size_t)(quote - value - 1))));
	}
	for (char *c = value; *c && !planfile_takes_command(key); c++) {
		if (starts_comment(c) && (c == value || isblank((unsigned char)c[-1]))) {
			*c = '\0';
			break;
		}
	}
	return text_before(value, "");
}

static int read_flag(struct given_option *choice, struct error *err)
{
	struct param_value flag;

	if (field_parse(choice->row, choice->value, &flag, err))
		return fail_within(err, "%s", choice->row->name);
	choice->off = !flag.integer;
	choice->value = NULL;
	return 0;
}

/* The earlier choice that this one contradicts, or NULL. Of lists, only settings can do that. */
static const struct given_option *find_same(const struct given_options *choices,
					    const struct given_option *choice)
{
	const char *key = text_before(choice->value, "=");

	if (choice->row->type != FIELD_TEXTS)
		return given_options_find(choices, choice->row->name);
	if (!text_is(choice->row->name, "set") || !strchr(choice->value, '='))
		return NULL;
	for (size_t i = 0; i < choices->count; i++)
		if (choices->items[i].row == choice->row &&
		    text_names(text_before(choices->items[i].value, "="), key))
			return &choices->items[i];
	return NULL;
}

static int add_choice(struct parser *parser, const struct field *row, const char *value,
		      struct error *err)
{
	struct given_options *choices = &parser->file->sections[parser->section].choices;
	struct given_option choice = { row, value, !*value, parser->name, parser->number };
	const struct given_option *earlier = find_same(choices, &choice);

	if (text_names_any(row->name, "plan section without"))
		return fail(err, "--%s is for the command line alone", row->name);
	if (earlier)
		return fail(err, "%s is given already, in line %zu",
			    row->type == FIELD_TEXTS ? "this parameter" : row->name, earlier->line);
	if (choices->count == MOST_SECTION_KEYS)
		return fail(err, "there are more than %d keys in a section", MOST_SECTION_KEYS);
	if (row->type == FIELD_FLAG && read_flag(&choice, err))
		return -1;
	given_options_add(choices, choice);
	return 0;
}

static int add_setting(struct parser *parser, const char *key, char *text, struct error *err)
{
	const char *setting = intern_printf("%s=%s", key, value_of(key, text));

	return add_choice(parser, run_option("set"), setting, err);
}

static int add_key(struct parser *parser, char *line, struct error *err)
{
	const char *key = text_before(line, "=:");
	char *rest = strpbrk(line, "=:") + 1;
	char *equals = strchr(rest, '=');
	const struct field *row;

	if (++parser->keys > MOST_KEYS)
		return fail(err, "there are more than %d keys", MOST_KEYS);
	if (strchr(key, '.'))
		return add_setting(parser, key, rest, err);
	row = run_option_find(key, err);
	if (!row)
		return -1;
	if (text_is(row->name, "set") && equals && !strchr("\"'", rest[strspn(rest, " \t")]))
		return add_setting(parser, text_before(rest, "="), equals + 1, err);
	return add_choice(parser, row, value_of(row->name, rest), err);
}

static int check_size(struct parser *parser, const char *line, struct error *err)
{
	const uint64_t experiments = max_u64(parser->file->count - 1, 1);

	*(parser->section ? &parser->own_bytes : &parser->shared_bytes) += strlen(line);
	if (parser->shared_bytes * experiments + parser->own_bytes > MOST_PLAN_BYTES)
		return fail(err,
			    "with the shared keys in every section, the plan is larger than %s",
			    size_exact(MOST_PLAN_BYTES).text);
	return 0;
}

/* Trims the line, and cuts its comment off. */
static int add_line(struct parser *parser, char *line, struct error *err)
{
	if (strlen(line) > LONGEST_LINE)
		return fail(err, "the line is longer than %d bytes", LONGEST_LINE);
	if (is_blank(text_trim(line))) {
		*line = '\0';
		return 0;
	}
	if (!strpbrk(line, *line == '[' ? "]" : "=:"))
		return fail(err, "this is neither KEY = VALUE nor [NAME] nor a comment");
	if (*line == '[' ? open_section(parser, line, err) : add_key(parser, line, err))
		return -1;
	return check_size(parser, text_trim(line), err);
}

static int parse(struct planfile *file, const struct text_lines *lines, const char *name,
		 struct error *err)
{
	AUTO_STRV struct strv uncommented = { 0 };
	struct parser parser = { .file = file, .name = text_intern(name) };

	*ARRAY_PUSH(file->sections, file->count) = (struct plan_section){ 0 };
	for (size_t i = 0; i < lines->count; i++) {
		parser.number = lines->items[i].number;
		strv_add(&uncommented, lines->items[i].text);
		if (add_line(&parser, uncommented.items[i], err))
			return fail_within(err, "%s:%zu", name, parser.number);
	}
	file->text = intern_join(&uncommented, "\n");
	return parser.keys ? 0 : fail(err, "%s has no keys", name);
}

static int read_shipped(const char *name, struct text_lines *lines, struct error *err)
{
	/* The shipped plans lie beside the program, installed or in its checkout. */
	AUTO_FREE char *directory =
		program_sibling("share/contest/plans") ?: program_sibling("plans");
	AUTO_STRV struct strv files = { 0 };

	if (directory)
		directory_names(directory, &files);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *path = xprintf("%s/%s", directory, files.items[i]);
		const bool whole = text_names(name, files.items[i]);

		files.items[i][strcspn(files.items[i], ".")] = '\0';
		if (whole || text_names(name, files.items[i]))
			return textfile_read(path, lines, err);
	}
	return fail(err, "cannot read %s: there is no such file%s%s", name,
		    files.count ? ", and the plans that are shipped are " : "",
		    intern_prose(&files));
}

static int read_lines(struct planfile *file, const char *path, struct text_lines *lines,
		      struct error *err)
{
	AUTO_LINE_READER struct line_reader input = line_reader_of(stdin, path);

	if (text_is(path, "-"))
		return textfile_read_rest(&input, lines, err);
	if (strchr(path, '/') || (file_exists("%s", path) && !file_exists("%s/.", path)))
		return textfile_read(path, lines, err);
	file->shipped_name = text_intern(path);
	return read_shipped(path, lines, err);
}

int planfile_read(struct planfile *file, const char *path, const char *text, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };

	if (*text ? textfile_read_memory(text, strlen(text), path, &lines, err) :
		    read_lines(file, path, &lines, err))
		return -1;
	return parse(file, &lines, path, err);
}

void planfile_free(struct planfile *file)
{
	for (size_t i = 0; i < file->count; i++)
		given_options_free(&file->sections[i].choices);
	free(file->sections);
	*file = (struct planfile){ 0 };
}
