/* PostMark's command files: "set ...", "run", "load FILE", "quit". */
#include <stdlib.h>
#include <string.h>

#include "kernels/postmark/settings.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

#define DEEPEST_LOAD 8
#define MOST_LOADS 256
#define MOST_RUNS 256
#define MOST_SCRIPT_LINES 100000
#define LONGEST_COMMAND 4096
#define PROMPT "pm>"

struct script {
	struct variants *runs;
	struct param_value values[POSTMARK_PARAMS]; /* without a text until the file sets them */
	struct locations locations;
	uint32_t depth;
	uint32_t loads;
	uint32_t lines;
	bool located; /* the file has set a location */
	bool pasted; /* from a terminal, so PostMark's output stands between the commands */
	bool ended;
};

static int read_file(struct script *script, const char *path, struct error *err);

static int add_run(struct script *script, struct error *err)
{
	struct strv *settings;

	if (script->runs->count == MOST_RUNS)
		return fail(err, "there are more than %d runs", MOST_RUNS);
	if (script->located)
		script->values[POSTMARK_LOCATION].text =
			text_intern_taken(locations_text(&script->locations));
	settings = ARRAY_PUSH(script->runs->items, script->runs->count);
	for (size_t i = 0; i < POSTMARK_PARAMS; i++)
		if (script->values[i].text)
			strv_addf(settings, "%s=%s", postmark_params[i].name,
				  script->values[i].text);
	return 0;
}

/* "+PATH" adds one, "-PATH" takes one away, and a plain path replaces them all. */
static int set_location(struct script *script, char *const *words, struct error *err)
{
	const char *path = words[0] + (*words[0] == '+' || *words[0] == '-');
	struct locations *locations = &script->locations;

	if (!*path || (words[1] && words[2]))
		return fail(err, "write \"set location [+|-]PATH [WEIGHT]\"");
	script->located = true;
	if (path == words[0])
		locations->count = 0;
	if (*words[0] != '-')
		return locations_add(locations, path, words[1], err);
	locations_remove(locations, path);
	return 0;
}

static int set_value(struct script *script, size_t param, char *const *words, struct error *err)
{
	const bool sizes = param == POSTMARK_SIZE;
	AUTO_FREE char *text =
		xprintf("%s%s%s", words[0], words[1] ? " " : "", words[1] ? words[1] : "");
	struct size_range range;

	if (words[1] && (!sizes || words[2]))
		return fail(err, "there are too many values");
	if ((sizes || postmark_params[param].type == FIELD_SIZE) &&
	    text[strspn(text, "0123456789 ")])
		return fail(err, "\"%s\" is not in plain bytes, and PostMark would misread it",
			    text);
	/* PostMark raises a high bound that is below the low one. */
	if (words[1] && strtoull(words[1], NULL, 10) < strtoull(words[0], NULL, 10))
		text[strlen(words[0])] = '\0';
	if (sizes && postmark_parse_sizes(text, &range, err))
		return -1;
	return param_parse(&postmark_params[param], text, &script->values[param], err);
}

/* PostMark takes any one character after a name for the space, and so "numbers" for "number". */
static bool names_setting(const char *typed, const char *name)
{
	AUTO_FREE char *shorter = must(strndup(typed, strlen(name)));

	return strlen(typed) <= strlen(name) + 1 && text_names(shorter, name);
}

static int read_set_command(struct script *script, char *const *words, struct error *err)
{
	const bool bias = words[0] && words[1] && text_names(words[0], "bias");
	AUTO_FREE char *name = xprintf("%s%s", bias ? "bias_" : "", words[0] ? words[bias] : "");

	for (size_t i = 0; i < POSTMARK_PARAMS; i++) {
		if (i == POSTMARK_CONFIG || i == POSTMARK_GENERATOR ||
		    !names_setting(name, postmark_params[i].name))
			continue;
		if (!words[bias + 1])
			return fail(err, "%s needs a value", postmark_params[i].name);
		return i == POSTMARK_LOCATION ? set_location(script, words + 1, err) :
						set_value(script, i, words + bias + 1, err);
	}
	return fail(err, "PostMark has no setting \"%s\"", name);
}

/* PostMark looks in the working directory; beside the first file is where people keep them. */
static int read_load_command(struct script *script, const char *from, const char *name,
			     struct error *err)
{
	AUTO_FREE char *parent = path_parent(from);
	AUTO_FREE char *path = *name == '/' || file_exists("%s", name) ?
				       xstrdup(name) :
				       xprintf("%s/%s", parent, name);
	int result;

	if (script->depth == DEEPEST_LOAD || ++script->loads > MOST_LOADS)
		return fail(err, "files load each other more than %d deep, or %d times",
			    DEEPEST_LOAD, MOST_LOADS);
	/* A FIFO or a terminal would wait for ever. */
	if (file_exists("%s", path) && !file_is_regular(path))
		return fail(err, "%s is not a file", path);
	script->depth++;
	result = read_file(script, path, err);
	script->depth--;
	return result;
}

/* People write "set number=500" too, but in a path "=" and ":" are letters like any other. */
static void split_command(const char *line, struct strv *words)
{
	for (const char *separators = " \t=:";
	     *(line += strspn(line, separators)) && *line != '#';) {
		const size_t length = strcspn(line, separators);

		strv_take(words, must(strndup(line, length)));
		line += length;
		if (words->count <= 2 &&
		    text_names_any(words->items[words->count - 1], "load location locations")) {
			line += strspn(line, separators);
			separators = " \t";
		}
	}
}

static int read_command(struct script *script, const char *path, const char *line,
			struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	const bool maybe_output = script->pasted && !strstr(line, PROMPT);
	const char *verb;

	if (++script->lines > MOST_SCRIPT_LINES)
		return fail(err, "there are more than %d lines, with those of loaded files",
			    MOST_SCRIPT_LINES);
	if (strlen(line) > LONGEST_COMMAND)
		return fail(err, "the line is longer than %d bytes", LONGEST_COMMAND);
	while (text_starts(line += strspn(line, " \t"), PROMPT))
		line += strlen(PROMPT);
	split_command(line, &words);
	if (!words.count)
		return 0;
	verb = words.items[0];
	if (*verb == '!')
		return fail(err, "the shell escape \"!\" is refused: contest runs no command from "
				 "a PostMark file");
	if (text_names(verb, "set"))
		return read_set_command(script, words.items + 1, err);
	if (text_names(verb, "load") && words.count == 2)
		return read_load_command(script, path, words.items[1], err);
	/* "run FILE" names a file for PostMark's report, which here goes to standard output. */
	if (text_names(verb, "run"))
		return add_run(script, err);
	script->ended = text_names(verb, "quit") || text_names(verb, "exit");
	if (script->ended || text_names(verb, "show") || text_names(verb, "help") ||
	    text_is(verb, "?") || maybe_output)
		return 0;
	return fail(
		err,
		"this is not one of PostMark's commands: set, run, load FILE, show, help, quit");
}

static int read_file(struct script *script, const char *path, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };

	if (textfile_read(path, &lines, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++)
		script->pasted |= text_starts(text_trim(lines.items[i].text), PROMPT);
	for (size_t i = 0; i < lines.count && !script->ended; i++)
		if (read_command(script, path, lines.items[i].text, err))
			return fail_within(err, "%s:%zu", path, lines.items[i].number);
	return 0;
}

int postmark_read_script(const char *path, struct variants *runs, struct error *err)
{
	struct script script = { .runs = runs };
	int result = read_file(&script, path, err);

	if (result == 0 && runs->count > 1 && !file_is_regular(path))
		result = fail(err, "%s is read again for each run, so it must be a plain file",
			      path);
	if (result == 0 && !runs->count) {
		result = add_run(&script, err);
		if (!runs->items[0].count)
			result = fail(err, "%s holds no \"set\" and no \"run\"", path);
	}
	return result;
}
