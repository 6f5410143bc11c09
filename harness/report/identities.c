/*
 * Takes out of loaded results all that tells who took them and where, so that no format has to.
 * The commands, hooks, labels and tags that the user typed are the experiment, and stay.
 */
#include "harness/report/report.h"

#include <string.h>

#include "harness/report/placeholders.h"
#include "harness/sys/kmsg.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static enum privacy (*option_privacy)(const char *option);

void identities_use_options(enum privacy (*privacy_of_option)(const char *option))
{
	option_privacy = privacy_of_option;
}

/*
 * `key` is NAME or WORKLOAD.NAME. A parameter that no workload has, such as one of a later
 * release, gets PRIVACY_ARGUMENTS, since it may hold a relative path.
 */
static enum privacy parameter_privacy(const char *key)
{
	const char *name = strchr(key, '.') ? strrchr(key, '.') + 1 : key;
	enum privacy privacy = PRIVACY_PUBLIC;
	bool found = false;

	for (size_t i = 0; i < all_jobs_count + all_loads_count; i++) {
		const struct workload *work = i < all_jobs_count ?
						      &all_jobs[i]->work :
						      &all_loads[i - all_jobs_count]->work;

		for (const struct field *row = work->params; row < work->params + work->param_count;
		     row++) {
			if (!text_names(name, row->name))
				continue;
			privacy = MAX(privacy, row->privacy);
			found = true;
		}
	}
	return found ? privacy : PRIVACY_ARGUMENTS;
}

static const char *hidden(struct placeholders *known, enum privacy privacy, const char *text);

static void hide(struct placeholders *known, enum privacy privacy, char **text)
{
	text_replace(text, xstrdup(hidden(known, privacy, *text)));
}

/* Keeps the text up to its first separator. Without one, it is all kept. */
static const char *hidden_after(struct placeholders *known, enum privacy privacy, const char *text,
				char separator)
{
	const char *found = strchr(text, separator);

	return found ? intern_printf("%.*s%s", (int)(found + 1 - text), text,
				     hidden(known, privacy, found + 1)) :
		       text;
}

static const char *hidden_list(struct placeholders *known, enum privacy privacy, const char *text)
{
	AUTO_STRV struct strv items = { 0 };

	strv_split(&items, text, ",");
	for (size_t i = 0; i < items.count; i++)
		hide(known, privacy, &items.items[i]);
	return intern_join(&items, ",");
}

static const char *hidden_values(struct placeholders *known, const char *text)
{
	const char *values = strchrnul(text, '=') + (strchr(text, '=') != NULL);

	return intern_printf("%.*s%s", (int)(values - text), text,
			     hidden_list(known, parameter_privacy(text_before(text, "=")), values));
}

static const char *hidden_directories(struct placeholders *known, const char *text)
{
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, text, " \t");
	for (size_t i = 0; i < words.count; i++)
		if (words.items[i][strspn(words.items[i], "+-0123456789")])
			hide(known, PRIVACY_DIRECTORY, &words.items[i]);
	return intern_join(&words, " ");
}

static const char *hidden_guest(struct placeholders *known, const char *text)
{
	const char *image = strchr(text, ':') ? placeholder_known(known, text) : NULL;

	return image ? intern_printf("%s:%s", text_before(text, ":"), image) :
		       hidden_after(known, PRIVACY_PATH, text, ':');
}

/* A row's name may hold a host, a directory or a varied parameter. */
static const char *hidden_row_names(struct placeholders *known, const char *text)
{
	AUTO_FREE char *valid = text_utf8(text);

	g_auto(GStrv) pieces =
		g_regex_split_simple("([ ,=*()]+)", placeholders_in_message(known, valid), 0, 0);

	for (char **piece = pieces; *piece; piece++)
		if (placeholder_known(known, *piece))
			hide(known, PRIVACY_PATH, piece);
	return placeholders_in_arguments(known, text_intern_taken(g_strjoinv("", pieces)));
}

/* Whether a text that may be either is one of contest's own words, and not a path. */
static bool is_keyword(enum privacy privacy, const char *text)
{
	if (privacy == PRIVACY_SOURCE)
		return text_names_any(text, "generated kernel auto needed full") ||
		       text_is(text, "standard input");
	return !strpbrk(text, "/.") &&
	       (privacy == PRIVACY_PLAN || text_is(text, "as-is") || text_ends(text, "config"));
}

/* Returns the text to show: `text` itself, or an interned one. */
static const char *hidden(struct placeholders *known, enum privacy privacy, const char *text)
{
	switch (privacy) {
	case PRIVACY_PUBLIC:
		return text;
	case PRIVACY_DEFAULT:
	case PRIVACY_PARAMETERS:
		break;
	case PRIVACY_MESSAGE:
		return placeholders_in_message(known, text);
	case PRIVACY_ARGUMENTS:
		return placeholders_in_arguments(known, text);
	case PRIVACY_MOUNT_OPTIONS:
		return placeholders_in_mount_options(known, text);
	case PRIVACY_ROW_NAMES:
		return hidden_row_names(known, text);
	case PRIVACY_SETTINGS:
		return hidden_list(known, PRIVACY_SETTING, text);
	case PRIVACY_SETTING:
		return hidden_after(known, parameter_privacy(text_before(text, "=")), text, '=');
	case PRIVACY_SETTING_VALUES:
		return hidden_values(known, text);
	case PRIVACY_GUEST:
		return hidden_guest(known, text);
	case PRIVACY_LOAD_DIRECTORY:
		return hidden_after(known, PRIVACY_DIRECTORY, text, '=');
	case PRIVACY_PLAN:
	case PRIVACY_CONFIG:
	case PRIVACY_SOURCE:
		return hidden(known, is_keyword(privacy, text) ? PRIVACY_PUBLIC : PRIVACY_PATH,
			      text);
	case PRIVACY_DIRECTORIES:
		return hidden_directories(known, text);
	case PRIVACY_DIRECTORY:
		return placeholder_of_path(known, PLACEHOLDER_DIR, text);
	case PRIVACY_PATH:
		return placeholder_of_path(known, PLACEHOLDER_PATH, text);
	case PRIVACY_DEVICE:
		return placeholder_of(known, PLACEHOLDER_DEVICE, text);
	case PRIVACY_SERIAL:
		return placeholder_of(known, PLACEHOLDER_VALUE, text);
	case PRIVACY_HOST:
		return placeholder_of(known, PLACEHOLDER_HOST, text);
	}
	return placeholders_in_value(known, text);
}

static void hide_command_line(struct placeholders *known, struct strv *words)
{
	for (size_t i = 0; i < words->count; i++) {
		char **word = &words->items[i];
		const enum privacy privacy = option_privacy(text_before(*word, "="));

		if (privacy == PRIVACY_DEFAULT)
			hide(known, privacy, word);
		else if (strchr(*word, '='))
			text_replace(word, xstrdup(hidden_after(known, privacy, *word, '=')));
		else if (++i < words->count)
			hide(known, privacy, &word[1]);
	}
}

static char *hidden_options(struct placeholders *known, const char *text)
{
	AUTO_STRV struct strv words = { 0 };

	if (strv_split_words(&words, text, IGNORED_ERROR))
		return xstrdup("");
	hide_command_line(known, &words);
	return strv_join_words(&words);
}

/* A text_rewriter for all but messages, which wait until every name in them is known. */
static char *hide_value(void *known, enum privacy privacy, const char *key, const char *text)
{
	if (privacy == PRIVACY_MESSAGE)
		return xstrdup(text);
	return text_utf8(hidden(
		known, privacy == PRIVACY_PARAMETERS ? parameter_privacy(key) : privacy, text));
}

static char *hide_message(void *known, enum privacy privacy, const char *key, const char *text)
{
	(void)key;
	return text_utf8(privacy == PRIVACY_MESSAGE ? hidden(known, privacy, text) : text);
}

/* Targets are named first, so that they are numbered as the plan lists them. */
static void name_targets(struct placeholders *known, struct run *run)
{
	const struct plan_record *plan = &run->header.plan;

	for (size_t i = 0; i < plan->target_count; i++)
		placeholder_of(known,
			       plan->targets[i].kind == TARGET_DEVICE ? PLACEHOLDER_DEVICE :
									PLACEHOLDER_DIR,
			       plan->targets[i].path);
}

/* Of ENGINE:TREE@REV, the tree is hidden, and the commit stands for a revision's name. */
static const char *guest_shown(struct placeholders *known, const char *guest,
			       const struct kernel *kernel)
{
	const char *tree = strchr(guest, ':') + 1;
	const char *at = strrchr(tree, '@');
	const char *name;

	if (!at || !*kernel->commit)
		return kernel->image;
	name = hidden(known, PRIVACY_PATH, intern_printf("%.*s", (int)(at - tree), tree));
	return intern_printf("%s@%s", name, text_is(at, "@.") ? "." : kernel->commit);
}

/* A --guest may name a link or a build tree. Only its position tells which image it led to. */
static void name_guests(struct placeholders *known, const struct header *header)
{
	const struct strv *words = &header->command;

	for (size_t i = 1, kernel = 0; i < words->count && kernel < header->kernel_count; i++) {
		const bool joined = text_starts(words->items[i], "--guest=");
		const char *guest = words->items[i] + (joined ? strlen("--guest=") : 0);

		if (!joined && !text_is(words->items[i - 1], "--guest"))
			continue;
		if (*header->kernels[kernel].image && strchr(guest, ':'))
			placeholder_alias(known, guest,
					  guest_shown(known, guest, &header->kernels[kernel]));
		kernel++;
	}
}

/* What was resolved goes before what was typed or said, which may name the same things. */
static void hide_header(struct placeholders *known, struct run *run)
{
	struct header *header = &run->header;
	struct strv *options = &header->experiments.texts;

	schema_rewrite_texts(&machine_schema, &header->machine, hide_value, known);
	for (size_t i = 0; i < header->kernel_count; i++)
		schema_rewrite_texts(&kernel_schema, &header->kernels[i], hide_value, known);
	name_guests(known, header);
	schema_rewrite_texts(&plan_schema, &header->plan, hide_value, known);
	hide_command_line(known, &header->command);
	hide_command_line(known, &header->given);
	for (size_t i = 0; i < options->count; i++)
		text_replace(&options->items[i], hidden_options(known, options->items[i]));
	/* A plan file may have paths and comments. The command says all that it does. */
	header->plan_file = "";
	schema_rewrite_texts(&header_schema, header, hide_message, known);
}

/* A kernel thread may be named after an address, as that of an NFS client is. */
static void hide_threads(const struct plan_record *plan, struct sample *sample)
{
	struct named_times *threads = &sample->threads;
	size_t kept = 0;

	for (size_t i = 0; i < threads->count; i++)
		if (thread_is_of_kernel(threads->items[i].name) ||
		    (!plan->names_processes && !strpbrk(threads->items[i].name, ".:")))
			threads->items[kept++] = threads->items[i];
	threads->count = kept;
}

static void hide_sample(struct placeholders *known, struct sample *sample)
{
	char **const messages[] = { &sample->error, &sample->log, &sample->kernel_log };

	schema_rewrite_texts(&facts_schema, &sample->facts, hide_value, known);
	schema_rewrite_texts(&facts_schema, &sample->job_facts, hide_value, known);
	if (sample->kernel_log)
		text_replace(&sample->kernel_log, kmsg_trouble_alone(sample->kernel_log));
	for (size_t i = 0; i < COUNT_OF(messages); i++)
		if (*messages[i])
			hide(known, PRIVACY_MESSAGE, messages[i]);
}

static void hide_samples(struct placeholders *known, struct run *run)
{
	for (size_t i = 0; i < run->sample_count; i++) {
		hide_threads(&run->header.plan, &run->samples[i]);
		hide_sample(known, &run->samples[i]);
	}
}

void identities_hide(const struct results *const *results, size_t count)
{
	static void (*const passes[])(struct placeholders *, struct run *) = {
		name_targets,
		hide_header,
		hide_samples,
	};
	struct placeholders known = { 0 };

	for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
		for (size_t i = 0; i < count; i++)
			for (size_t k = 0; k < results[i]->run_count; k++)
				passes[pass](&known, &results[i]->runs[k]);
	placeholders_free(&known);
}
