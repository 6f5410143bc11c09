/*
 * Takes out of loaded results all that tells who took them and where, so that no format has to.
 * The commands, hooks, labels and tags that the user typed are the experiment, and stay.
 */
#include "harness/report/report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/placeholders.h"
#include "harness/sys/kmsg.h"
#include "lib/util/text.h"

/* Returns the text to show, allocated. */
typedef char *rewriter(struct placeholders *known, const char *text);

/* A text that no rule names loses its paths and addresses, so a new field is safe at once. */
struct rule {
	const char *names; /* with spaces between them; NULL ends a table */
	rewriter *rewrite;
};

struct hiding {
	struct placeholders *known;
	const struct rule *rules;
};

static rewriter *rewriter_for(const struct rule *rules, const char *name, rewriter *otherwise)
{
	for (; rules->names; rules++)
		if (text_names_any(name, rules->names))
			return rules->rewrite;
	return otherwise;
}

static char *as_typed(struct placeholders *known, const char *text)
{
	(void)known;
	return xstrdup(text);
}

static char *as_host(struct placeholders *known, const char *text)
{
	return placeholder_of(known, PLACEHOLDER_HOST, text);
}

static char *as_serial(struct placeholders *known, const char *text)
{
	return placeholder_of(known, PLACEHOLDER_VALUE, text);
}

static char *as_path(struct placeholders *known, const char *text)
{
	return placeholder_of_path(known, PLACEHOLDER_PATH, text);
}

static char *as_directory(struct placeholders *known, const char *text)
{
	return placeholder_of_path(known, PLACEHOLDER_DIR, text);
}

static char *as_device(struct placeholders *known, const char *text)
{
	return placeholder_of(known, PLACEHOLDER_DEVICE, text);
}

static char *as_source(struct placeholders *known, const char *text)
{
	return text_names_any(text, "generated kernel auto needed full") ||
			       text_is(text, "standard input") ?
		       xstrdup(text) :
		       as_path(known, text);
}

/* A make target such as defconfig, or a file. */
static char *as_config(struct placeholders *known, const char *text)
{
	return text_is(text, "as-is") || (!strpbrk(text, "/.") && !fnmatch("*config", text, 0)) ?
		       xstrdup(text) :
		       as_path(known, text);
}

/* A shipped plan's name, or a file. */
static char *as_plan(struct placeholders *known, const char *text)
{
	return strpbrk(text, "/.") ? as_path(known, text) : xstrdup(text);
}

/* PostMark's directories, each with its weight. */
static char *as_locations(struct placeholders *known, const char *text)
{
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, text, " \t");
	for (size_t i = 0; i < words.count; i++)
		if (words.items[i][strspn(words.items[i], "+-0123456789")])
			text_replace(&words.items[i], as_directory(known, words.items[i]));
	return strv_join(&words, " ");
}

static char *as_varied(struct placeholders *known, const char *text);

/* For the members of a header, at any depth, and so for the parameters of jobs and loads too. */
static const struct rule header_rules[] = {
	{ "command prepare reset before after during label tag release", as_typed },
	{ "notes", as_typed }, /* hide_header() hides them last */
	{ "host", as_host },
	{ "varied", as_varied },
	{ "identity", as_serial },
	{ "path image file", as_path },
	{ "source tree", as_source },
	{ "config", as_config },
	{ "location", as_locations },
	{ "program args mkfs_options mount_options", placeholders_in_arguments },
	{ "why_emulated build as_posted", placeholders_in_message },
	{ NULL, NULL },
};

static const struct rule fact_rules[] = {
	{ "mount_options default_options", placeholders_in_mount_options },
	{ "mkfs", placeholders_in_arguments },
	{ NULL, NULL },
};

/* Keeps the text up to its first separator. Without one, it is all kept. */
static char *rewrite_after(struct placeholders *known, const char *text, char separator,
			   rewriter *rewrite)
{
	const char *found = strchr(text, separator);
	AUTO_FREE char *rest = found ? rewrite(known, found + 1) : NULL;

	return found ? xprintf("%.*s%s", (int)(found + 1 - text), text, rest) : xstrdup(text);
}

static char *as_guest(struct placeholders *known, const char *text)
{
	const char *image = strchr(text, ':') ? placeholder_known(known, text) : NULL;

	return image ? xprintf("%s:%s", text_before(text, ":"), image) :
		       rewrite_after(known, text, ':', as_path);
}

/* Patterns for the names of rows, which may hold a host, a directory or a varied parameter. */
static char *as_rows(struct placeholders *known, const char *text)
{
	AUTO_FREE char *valid = text_utf8(text);
	AUTO_FREE char *message = placeholders_in_message(known, valid);
	g_auto(GStrv) pieces = g_regex_split_simple("([ ,=*()]+)", message, 0, 0);
	g_autofree char *joined = NULL;

	for (char **piece = pieces; *piece; piece++)
		if (placeholder_known(known, *piece))
			text_replace(piece, as_path(known, *piece));
	joined = g_strjoinv("", pieces);
	return placeholders_in_arguments(known, joined);
}

static char *as_load_directory(struct placeholders *known, const char *text)
{
	return rewrite_after(known, text, '=', as_directory);
}

static char *as_setting(struct placeholders *known, const char *text)
{
	const char *name = text_before(text, "=");
	const char *dot = strrchr(name, '.');

	return rewrite_after(
		known, text, '=',
		rewriter_for(header_rules, dot ? dot + 1 : name, placeholders_in_value));
}

static char *as_varied(struct placeholders *known, const char *text)
{
	AUTO_STRV struct strv pairs = { 0 };

	strv_split(&pairs, text, ",");
	for (size_t i = 0; i < pairs.count; i++)
		text_replace(&pairs.items[i], as_setting(known, text_trim(pairs.items[i])));
	return strv_join(&pairs, ", ");
}

/* KEY=V1,V2. */
static char *as_values(struct placeholders *known, const char *text)
{
	const int name = (int)strcspn(text, "=");
	AUTO_STRV struct strv values = { 0 };

	strv_split(&values, text[name] ? text + name + 1 : "", ",");
	for (size_t i = 0; i < values.count; i++) {
		AUTO_FREE char *pair = xprintf("%.*s=%s", name, text, values.items[i]);

		text_replace(&pair, as_setting(known, pair));
		text_replace(&values.items[i], xstrdup(i ? pair + name + 1 : pair));
	}
	return strv_join(&values, ",");
}

/* For the values of options. Those with one letter are of 0.61's command line. */
static const struct rule option_rules[] = {
	{ "--command --load-command --before --after --during --label --tag -k", as_typed },
	{ "--dir --workdir --other-dir", as_directory },
	{ "--device", as_device },
	{ "--out -o -t -R", as_path },
	{ "--plan", as_plan },
	{ "--guest", as_guest },
	{ "--load-dir", as_load_directory },
	{ "--set", as_setting },
	{ "--vary", as_values },
	{ "--mkfs --fs", placeholders_in_arguments },
	{ "--rows --show-loads --reference --rename", as_rows },
	{ NULL, NULL },
};

static void rewrite_words(struct placeholders *known, struct strv *words)
{
	for (size_t i = 0; i < words->count; i++) {
		char **word = &words->items[i];
		AUTO_FREE char *option = must(strndup(*word, strcspn(*word, "=")));
		/* Names match in any letter case, and this flag is not -R. */
		rewriter *rewrite =
			text_is(option, "-r") ? NULL : rewriter_for(option_rules, option, NULL);

		if (!rewrite)
			text_replace(word, placeholders_in_value(known, *word));
		else if (strchr(*word, '='))
			text_replace(word, rewrite_after(known, *word, '=', rewrite));
		else if (++i < words->count)
			text_replace(&word[1], rewrite(known, word[1]));
	}
}

static char *as_options(struct placeholders *known, const char *text)
{
	AUTO_STRV struct strv words = { 0 };
	struct error ignored;

	if (strv_split_words(&words, text, &ignored))
		return xstrdup("");
	rewrite_words(known, &words);
	return strv_join_words(&words);
}

static char *hide_text(void *arg, const char *key, const char *text)
{
	const struct hiding *hiding = arg;
	/* A mix names its parts' parameters LOAD.KEY. */
	const char *name = strchr(key, '.') ? strrchr(key, '.') + 1 : key;
	AUTO_FREE char *hidden =
		rewriter_for(hiding->rules, name, placeholders_in_value)(hiding->known, text);

	return text_utf8(hidden);
}

static void hide(struct placeholders *known, const struct schema *schema, void *object)
{
	struct hiding hiding = { known, schema == &facts_schema ? fact_rules : header_rules };

	schema_rewrite_texts(schema, object, hide_text, &hiding);
}

/* Targets are named first, so that they are numbered as the plan lists them. */
static void name_targets(struct placeholders *known, struct run *run)
{
	const struct plan_record *plan = &run->header.plan;

	for (size_t i = 0; i < plan->target_count; i++)
		free(placeholder_of(known,
				    plan->targets[i].kind == TARGET_DEVICE ? PLACEHOLDER_DEVICE :
									     PLACEHOLDER_DIR,
				    plan->targets[i].path));
}

/* A --guest may name a link or a build tree. Only its position tells which image it led to. */
static void name_guests(struct placeholders *known, const struct header *header)
{
	const struct strv *words = &header->command;

	for (size_t i = 1, kernel = 0; i < words->count && kernel < header->kernel_count; i++) {
		const bool joined = text_starts(words->items[i], "--guest=");
		const char *guest = words->items[i] + (joined ? strlen("--guest=") : 0);
		const char *image = joined || text_is(words->items[i - 1], "--guest") ?
					    header->kernels[kernel++].image :
					    "";

		if (*image && strchr(guest, ':'))
			placeholder_alias(known, guest, image);
	}
}

/* What was resolved goes before what was typed or said, which may name the same things. */
static void hide_header(struct placeholders *known, struct run *run)
{
	struct header *header = &run->header;
	struct plan_record *plan = &header->plan;
	struct strv *options = &header->experiments.texts;

	hide(known, &machine_schema, &header->machine);
	for (size_t i = 0; i < header->kernel_count; i++)
		hide(known, &kernel_schema, &header->kernels[i]);
	name_guests(known, header);
	hide(known, &plan_schema, plan);
	rewrite_words(known, &header->command);
	rewrite_words(known, &header->given);
	for (size_t i = 0; i < options->count; i++)
		text_replace(&options->items[i], as_options(known, options->items[i]));
	/* A plan file has paths, and in older results comments. The command says all that it does.
	 */
	header->plan_file = "";
	for (size_t i = 0; i < plan->notes.count; i++)
		text_replace(&plan->notes.items[i],
			     placeholders_in_message(known, plan->notes.items[i]));
}

#define VERSION_WITHOUT_PROCESSES "0.3.0"

/* Older files list other people's processes among the threads; only the name tells them apart. */
static bool is_kernel_thread(const char *name)
{
	static const char *const patterns[] = {
		"kworker*",
		"ksoftirqd/*",
		"kswapd[0-9]*",
		"kcompactd[0-9]*",
		"khugepaged",
		"ksmd",
		"kdamond.*",
		"kthreadd",
		"kauditd",
		"khungtaskd",
		"oom_reaper",
		"migration/*",
		"ktimers/*",
		"rcu_*",
		"rcu*/[0-9]*",
		"irq/*",
		"napi/*",
		"hwrng",
		"jbd2/*",
		"kjournald",
		"ext4lazyinit",
		"kmmpd-*",
		"xfsaild/*",
		"btrfs-cleaner",
		"btrfs-transacti*",
		"jfsIO",
		"jfsCommit",
		"jfsSync",
		"f2fs_*",
		"bch-*",
		"segctord",
		"md[0-9]*_*",
		"dmcrypt_write*",
		"loop[0-9]*",
		"scsi_eh_*",
		"usb-storage",
		"mmcqd/*",
		"nfsd",
		"lockd",
		"cifsd",
		"z_*",
		"txg_*",
		"arc_*",
		"spl_*",
		"dp_sync_taskq",
		"dbuf_evict",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (*patterns[i] == *name && fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

/* A kernel thread may be named after an address, as that of an NFS client is. */
static void hide_processes(const char *version, struct sample *sample)
{
	const bool only_kernel = strverscmp(version, VERSION_WITHOUT_PROCESSES) >= 0;
	struct named_times *threads = &sample->threads;
	size_t kept = 0;

	for (size_t i = 0; i < threads->count; i++)
		if (is_kernel_thread(threads->items[i].name) ||
		    (only_kernel && !strpbrk(threads->items[i].name, ".:")))
			threads->items[kept++] = threads->items[i];
	threads->count = kept;
}

static void hide_sample(struct placeholders *known, struct sample *sample)
{
	char **const messages[] = { &sample->error, &sample->log, &sample->kernel_log };

	hide(known, &facts_schema, &sample->facts);
	hide(known, &facts_schema, &sample->job_facts);
	if (sample->kernel_log)
		text_replace(&sample->kernel_log, kmsg_trouble_alone(sample->kernel_log));
	for (size_t i = 0; i < COUNT_OF(messages); i++)
		if (*messages[i])
			text_replace(messages[i], placeholders_in_message(known, *messages[i]));
}

static void hide_samples(struct placeholders *known, struct run *run)
{
	for (size_t i = 0; i < run->sample_count; i++) {
		hide_processes(run->header.version, &run->samples[i]);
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
