#include "harness/cli/experiments.h"

#include <stdlib.h>
#include <string.h>

#include "harness/plan/plan.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

/*
 * The shared keys, a section and the command line are layers, each over the one before. A key
 * replaces itself in the layers below, and these replace other keys too.
 */
static const struct {
	const char *key;
	const char *replaces;
} overrides[] = {
	{ "dir", "fs mkfs disk device wipe remake no-remake size guest memory" },
	{ "fs", "dir" },
	{ "device", "size disk wipe no-remake" },
	{ "remake", "no-remake" },
	{ "no-remake", "remake" },
	{ "until", "once" },
	{ "threshold", "once" },
	{ "job", "command" },
	{ "command", "job" },
};

/* Whether the choice names a guest, disk or clock of real time, or takes the others back. */
static bool needs_real_time(const struct given_option *choice)
{
	const char *option = choice->row->name;
	AUTO_STRV struct strv names = { 0 };

	if (!text_names_any(option, "guest disk clock"))
		return false;
	strv_split_trimmed(&names, text_before(choice->value ?: "", ":"), ",");
	for (size_t i = 0; i < names.count; i++) {
		const struct engine *engine = engine_named(names.items[i]);

		if (text_names_any(names.items[i], DISK_HOST_NAME " " DISK_CACHED_NAME) ||
		    text_names(names.items[i], clock_name(CLOCK_REAL)) ||
		    (engine && !engine->has_clock))
			return true;
	}
	return choice->off && !text_is(option, "clock");
}

static bool rules_out_virtual_time(const struct given_options *layer)
{
	for (size_t i = 0; i < layer->count; i++)
		if (needs_real_time(&layer->items[i]))
			return true;
	return given_options_find(layer, "device") ||
	       (given_options_find(layer, "dir") && !given_options_find(layer, "fs"));
}

static bool is_replaced(const struct given_options *layer, const struct field *row)
{
	const struct given_option *guest = given_options_find(layer, "guest");

	if (guest && guest->off && text_is(row->name, "memory"))
		return true;
	if (text_names_any(row->name, "clock cpu-speed parallel") && rules_out_virtual_time(layer))
		return true;
	for (size_t i = 0; i < COUNT_OF(overrides); i++) {
		const struct given_option *given = given_options_find(layer, overrides[i].key);

		/* Beside --fs, a --dir is one more target. */
		if (given && !given->off && text_names_any(row->name, overrides[i].replaces) &&
		    !(text_is(overrides[i].key, "dir") && given_options_find(layer, "fs")))
			return true;
	}
	return given_options_find(layer, row->name);
}

static bool leaves_out_load(const struct given_options *layer, const struct load *load)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < layer->count; i++)
		if (layer->items[i].row == &run_loads_row && layer->items[i].value)
			strv_split(&names, layer->items[i].value, ", \t+");
	return load != &command_load && given_options_find(layer, "loads") &&
	       !load_is_named(load, &names, true);
}

/* Values of --set add up, but those of a job or load go when the layer replaces it. */
static bool drops_setting(const struct given_options *layer, const char *setting)
{
	const char *name = text_before(setting, ".");
	const struct given_option *job = given_options_find(layer, "job");
	const struct given_option *command = given_options_find(layer, "command");

	for (size_t i = 0; i < layer->count; i++)
		if (layer->items[i].row == run_option("set") && layer->items[i].off)
			return true;
	if (load_find(name))
		return leaves_out_load(layer, load_find(name));
	if (!job_find(name))
		return false;
	if (command && !command->off)
		return job_find(name) != &command_job;
	return job && !job->off && job_find(job->value) != job_find(name);
}

/* "command" or "set command.reset", if the choice is one that says what to run; else NULL. */
static const char *name_of_work(const struct given_option *choice)
{
	const char *option = choice->row->name;
	const char *key;

	if (planfile_takes_command(option) || text_names_any(option, "job device plan"))
		return option;
	if (!text_is(option, "set") || !choice->value)
		return NULL;
	key = text_before(choice->value, "=");
	if (text_names(key, "command.command"))
		return "command";
	if (text_names(key, "command_load.command"))
		return "load-command";
	return planfile_takes_command(key) ? intern_printf("set %s", key) : NULL;
}

/* The first choice of the layer that names the same work, or NULL. */
static const struct given_option *find_work(const struct given_options *layer,
					    const struct given_option *choice)
{
	const char *name = name_of_work(choice);

	for (size_t i = 0; name && i < layer->count; i++) {
		const char *other = name_of_work(&layer->items[i]);

		if (other && text_names(name, other))
			return &layer->items[i];
	}
	return NULL;
}

static void lay_over(struct given_options *below, const struct given_options *layer)
{
	const struct field *set = run_option("set");
	struct given_options merged = { 0 };

	for (size_t i = 0; i < below->count; i++) {
		const struct given_option *choice = &below->items[i];

		if (!find_work(layer, choice) &&
		    !(choice->row == set ? drops_setting(layer, choice->value ?: "") :
					   is_replaced(layer, choice->row)))
			given_options_add(&merged, *choice);
	}
	for (size_t i = 0; i < layer->count; i++) {
		const struct given_option *choice = &layer->items[i];

		if (!choice->off)
			given_options_add(&merged, *choice);
		/* Taking back a default would do nothing. */
		else if (choice->row == run_option("remake"))
			given_options_add(&merged, (struct given_option){ run_option("no-remake"),
									  .file = choice->file,
									  .line = choice->line });
	}
	given_options_free(below);
	*below = merged;
}

static void add_words(const struct given_options *choices, const struct field *row,
		      struct strv *words)
{
	for (size_t i = 0; i < choices->count; i++) {
		if (choices->items[i].row != row)
			continue;
		if (row == &run_loads_row) {
			strv_split(words, choices->items[i].value, ", \t");
			continue;
		}
		strv_addf(words, "--%s", row->name);
		if (choices->items[i].value)
			strv_add(words, choices->items[i].value);
	}
}

/* Adds the options that are the experiment's own, in one order however they were given. */
static void add_own_words(const struct given_options *choices, struct strv *words)
{
	for (size_t i = 0; i < run_usage()->row_count; i++)
		if (run_option_is_per_experiment(&run_usage()->rows[i]))
			add_words(choices, &run_usage()->rows[i], words);
	add_words(choices, &run_loads_row, words);
}

static char *text_of(const struct experiment *experiment, const struct field *row)
{
	AUTO_STRV struct strv words = { 0 };

	add_words(&experiment->choices, row, &words);
	return strv_join_words(&words);
}

/* A run has one verdict, so what decides it is common to all sections, though each records it. */
static bool may_differ(const struct field *row)
{
	return run_option_is_per_experiment(row) && !text_names_any(row->name, "on threshold");
}

static int check_agreement(const struct experiment *first, const struct experiment *other,
			   struct error *err)
{
	for (size_t i = 0; i < run_usage()->row_count; i++) {
		const struct field *row = &run_usage()->rows[i];
		AUTO_FREE char *own = text_of(first, row);
		AUTO_FREE char *others = text_of(other, row);

		if (may_differ(row) || text_is(own, others))
			continue;
		error_set(err,
			  "%s holds for the whole run, but [%s] and [%s] differ in it; put it "
			  "before the sections, or run one with --section",
			  row->name, first->name, other->name);
		return fail_at_choice(
			err, given_options_find(&(*others ? other : first)->choices, row->name));
	}
	return 0;
}

static int add_experiment(struct experiments *experiments, const struct plan_section *section,
			  const struct given_options *given, struct error *err)
{
	struct experiment *added = ARRAY_PUSH(experiments->items, experiments->count);

	if (section)
		lay_over(&added->choices, &experiments->file.sections[0].choices);
	if (section && section->name) {
		added->name = section->name;
		lay_over(&added->choices, &section->choices);
	}
	lay_over(&added->choices, given);
	added->args.request.given = settings_preset();
	if (given_options_store(&added->choices, &added->args, err))
		return -1;
	add_own_words(&added->choices, &added->args.request.words);
	return check_agreement(experiments->items, added, err);
}

static bool is_chosen(const struct strv *names, const struct plan_section *section)
{
	for (size_t i = 0; i < names->count; i++)
		if (text_names(names->items[i], section->name))
			return true;
	return !names->count;
}

static int check_sections(const struct planfile *file, const struct run_arguments *args,
			  struct error *err)
{
	for (size_t i = 0; i < args->sections.count; i++) {
		if (planfile_section(file, args->sections.items[i]))
			continue;
		error_set(err, "--section: %s has no section [%s]; it has%s", args->plan,
			  args->sections.items[i], file->count > 1 ? "" : " none");
		for (size_t k = 1; k < file->count; k++)
			error_append(err, " [%s]", file->sections[k].name);
		return -1;
	}
	return 0;
}

static int add_sections(struct experiments *experiments, const struct run_arguments *args,
			const struct given_options *given, struct error *err)
{
	const struct planfile *file = &experiments->file;
	AUTO_GIVEN_OPTIONS struct given_options top = { 0 };

	if (check_sections(file, args, err))
		return -1;
	lay_over(&top, given);
	for (size_t i = 0; i < args->without.count; i++) {
		const struct field *row = run_option_find(args->without.items[i], err);

		if (!row)
			return fail_within(err, "--without");
		given_options_add(&top, (struct given_option){ .row = row, .off = true });
	}
	for (size_t i = file->count > 1; i < file->count; i++)
		if ((!i || is_chosen(&args->sections, &file->sections[i])) &&
		    add_experiment(experiments, &file->sections[i], &top, err))
			return -1;
	return 0;
}

int experiments_make(struct experiments *experiments, const struct given_options *given,
		     const char *plan_text, struct error *err)
{
	__attribute__((cleanup(run_arguments_free))) struct run_arguments args = { 0 };

	if (given_options_store(given, &args, err))
		return -1;
	if (!args.plan && (args.sections.count || args.without.count))
		return fail(err, "--%s needs --plan", args.sections.count ? "section" : "without");
	if (!args.plan)
		return add_experiment(experiments, NULL, given, err);
	if (planfile_read(&experiments->file, args.plan, plan_text, err))
		return -1;
	return add_sections(experiments, &args, given, err);
}

static bool is_unset(const struct field *row, const void *field)
{
	if (row->type == FIELD_TEXTS)
		return !((const struct strv *)field)->count;
	return row->type == FIELD_FLAG || !*(const char *const *)field;
}

int experiments_shape_report(const char *path, struct report_request *request, struct error *err)
{
	const size_t start = offsetof(struct run_arguments, report);
	AUTO_PLANFILE struct planfile file = { 0 };
	AUTO_GIVEN_OPTIONS struct given_options keys = { 0 };
	AUTO_GIVEN_OPTIONS struct given_options taken = { 0 };
	struct run_arguments args = { .report = *request };
	int result;

	if (planfile_read(&file, path, "", err))
		return -1;
	/* A run refuses sections that differ in these keys, so the first speaks for all. */
	for (size_t i = 0; i < min_u64(file.count, 2); i++)
		lay_over(&keys, &file.sections[i].choices);
	for (size_t i = 0; i < keys.count; i++) {
		const struct field *row = keys.items[i].row;

		if (row->offset >= start && row->offset < start + sizeof(*request) &&
		    is_unset(row, (const char *)&args + row->offset))
			given_options_add(&taken, keys.items[i]);
	}
	result = given_options_store(&taken, &args, err);
	*request = args.report;
	return result;
}

/* A later number or name may replace a script's default, but work must not vanish that way. */
static int check_repeats(const struct given_options *given, struct error *err)
{
	for (size_t i = 0; i < given->count; i++) {
		const struct given_option *first = find_work(given, &given->items[i]);

		if (first && !text_is(first->value, given->items[i].value))
			return fail(err,
				    "--%s is given twice, and the first would be dropped; join the "
				    "two, or give each a run or a plan's section",
				    name_of_work(first));
	}
	return 0;
}

enum parsed experiments_scan(int argc, char **argv, struct given_options *given, struct error *err)
{
	const enum parsed parsed =
		options_scan(run_usage(), argc, argv, &run_loads_row, given, err);

	return parsed == PARSED_OK && check_repeats(given, err) ? PARSED_FAILED : parsed;
}

int experiments_of_words(struct experiments *experiments, const struct strv *words,
			 struct error *err)
{
	AUTO_GIVEN_OPTIONS struct given_options given = { 0 };

	if (experiments_scan((int)words->count, words->items, &given, err))
		return -1;
	return experiments_make(experiments, &given, "", err);
}

/* The one choice that the error is about, or NULL. */
static const struct given_option *option_at_fault(const struct given_options *choices,
						  const struct error *err)
{
	const struct given_option *found = NULL;
	size_t count = 0;

	for (size_t i = 0; err->option && i < choices->count; i++) {
		const struct given_option *choice = &choices->items[i];
		const char *value = choice->value ? choice->value : "";

		if (!text_is(choice->row->name, err->option) || !strstr(value, err->value))
			continue;
		if (text_is(value, err->value))
			return choice;
		found = choice;
		count++;
	}
	return count == 1 ? found : NULL;
}

int fail_at_line(struct error *err, const struct experiment *experiment)
{
	const struct given_option *choice = option_at_fault(&experiment->choices, err);

	return choice ? fail_at_choice(err, choice) : -1;
}

int fail_in_experiment(struct error *err, const struct experiment *experiment)
{
	if (!experiment->args.plan || option_at_fault(&experiment->choices, err))
		return fail_at_line(err, experiment);
	if (experiment->name)
		return fail_within(err, "%s [%s]", experiment->args.plan, experiment->name);
	return fail_within(err, "%s", experiment->args.plan);
}

void experiments_free(struct experiments *experiments)
{
	for (size_t i = 0; i < experiments->count; i++) {
		given_options_free(&experiments->items[i].choices);
		run_arguments_free(&experiments->items[i].args);
	}
	free(experiments->items);
	planfile_free(&experiments->file);
	*experiments = (struct experiments){ 0 };
}
