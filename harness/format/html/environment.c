/* Where the samples were taken, what to beware of, and how to take them again. */
#include <string.h>

#include "harness/format/html/parts.h"
#include "harness/report/caveats.h"
#include "harness/report/failures.h"
#include "harness/report/repeat.h"
#include "harness/report/setting.h"
#include "lib/util/text.h"

/* "Title: the rest", with the title in bold. */
static void print_titled(const char *text, const char *title_tag, const char *rest_tag, FILE *out)
{
	const char *colon = strstr(text, ": ");

	if (colon)
		html_elementf(out, title_tag, "%.*s ", (int)(colon + 1 - text), text);
	html_element(out, rest_tag, colon ? colon + 2 : text);
}

static void print_failures(const struct html_page *html, FILE *out)
{
	AUTO_FAILURES struct failures failures = failures_of(html->page, true);

	if (!failures.sentences.count)
		return;
	fputs("<details open><summary><b>Void samples</b></summary><ul class=notes>", out);
	for (size_t i = 0; i < failures.sentences.count; i++) {
		AUTO_STRV struct strv console = { 0 };

		html_element(out, "li", failures.sentences.items[i]);
		strv_split(&console, failures.consoles.items[i], "\n");
		fputs(console.count ? "<li class=console>" : "", out);
		html_elements(out, "code", &console);
		fputs(console.count ? "</li>" : "", out);
	}
	fputs("</ul></details>\n", out);
}

static void add_caveats(const struct page *page, struct strv *sentences)
{
	for (size_t i = 0; i < page->table_count; i++)
		caveats_of_table(page->tables[i], &page->names[i], sentences);
}

void html_cautions(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv sentences = { 0 };

	add_caveats(html->page, &sentences);
	for (size_t i = 0; i < sentences.count; i++) {
		if (!text_starts(sentences.items[i], INCOMPLETE) &&
		    !text_starts(sentences.items[i], QUICK_LOOK) &&
		    !text_starts(sentences.items[i], NOT_A_DISK) &&
		    !text_starts(sentences.items[i], MODELLED_DISK))
			continue;
		fputs("<p class=caution>", out);
		print_titled(sentences.items[i], "strong", "span", out);
		fputs("</p>\n", out);
	}
}

void html_notes(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv sentences = { 0 };

	add_caveats(html->page, &sentences);
	for (size_t i = 0; i < sentences.count; i++) {
		fputs(i ? "<li>" : "<ul class=notes><li>", out);
		print_titled(sentences.items[i], "b", "span", out);
		fputs(i + 1 < sentences.count ? "</li>\n" : "</li></ul>\n", out);
	}
	print_failures(html, out);
}

/* A term for each value within `value`, named by the keys that lead to it. */
static void print_facts(const char *path, json_t *value, FILE *out)
{
	AUTO_FREE char *text = NULL;
	const char *key;
	json_t *member;
	size_t i;

	json_object_foreach(value, key, member) {
		text_replace(&text, xprintf("%s%s%s", path, *path ? "." : "", key));
		print_facts(text, member, out);
	}
	json_array_foreach(value, i, member)
		print_facts(path, member, out);
	if (json_is_string(value))
		text_replace(&text, xstrdup(json_string_value(value)));
	else if (json_is_number(value) || json_is_boolean(value))
		text_replace(&text, must(json_dumps(value, JSON_ENCODE_ANY)));
	else
		return;
	html_element(out, "dt", path);
	html_element(out, "dd", text);
}

static void print_object(const char *path, const struct schema *schema, const void *object,
			 FILE *out)
{
	json_auto_t *json = schema_write(schema, object, NULL);

	print_facts(path, json, out);
}

static void print_recorded(const struct html_series *series, bool with_system, FILE *out)
{
	const struct row *row = &series->table->rows[series->row];

	fputs("<details><summary>All that was recorded of ", out);
	html_element(out, "b", series->name);
	fputs(with_system ? " and its system" : "", out);
	fputs("</summary><dl class=facts>", out);
	if (with_system) {
		print_object("machine", &machine_schema, row->machine, out);
		print_object("kernel", &kernel_schema, row->kernel, out);
	}
	if (row->facts->known)
		print_object("", &facts_schema, row->facts, out);
	fputs("</dl></details>\n", out);
}

static bool is_first_of_system(const struct html_page *html, size_t index)
{
	const struct html_series *own = &html->series[index];

	for (const struct html_series *other = html->series; other < own; other++)
		if (other->table == own->table &&
		    own->table->rows[other->row].system == own->table->rows[own->row].system)
			return false;
	return true;
}

static void print_commands(const struct table *table, FILE *out)
{
	AUTO_STRV struct strv commands = { 0 };

	for (size_t i = 0; i < table->run_count; i++) {
		AUTO_FREE char *command = repeat_command(table->runs[i], SIZE_MAX);

		if (*command)
			strv_add_once(&commands, command);
	}
	if (!commands.count)
		return;
	fputs("<figure><figcaption>To repeat it</figcaption>", out);
	html_elements(out, "pre class=command", &commands);
	fputs("</figure>\n", out);
}

void html_environment(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv paragraphs = { 0 };

	setting_of_page(html->page, &paragraphs);
	fputs("<dl class=setting>", out);
	for (size_t i = 0; i < paragraphs.count; i++)
		print_titled(paragraphs.items[i], "dt", "dd", out);
	fputs("</dl>\n", out);
	for (size_t i = 0; i < html->series_count; i++)
		if (table_origin(html->series[i].table) == ORIGIN_RESULTS)
			print_recorded(&html->series[i], is_first_of_system(html, i), out);
	if (table_origin(html->page->tables[0]) == ORIGIN_RESULTS)
		print_commands(html->page->tables[0], out);
}
