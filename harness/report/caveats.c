#include "harness/report/caveats.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "harness/report/parts.h"
#include "harness/sys/kmsg.h"
#include "harness/target/ageing.h"
#include "lib/fs/walk.h"
#include "lib/util/intern.h"

/* The usual writeback period: a shorter job may never meet the flusher. */
#define SHORTEST_SOUND_JOB_S 30
#define FEWEST_SOUND_ROUNDS 5
#define FEWEST_SYNCED_PASSES 2
#define MOST_NAMED 8
#define MOST_FAILURES 10
#define MOST_WARNINGS 6
#define MOST_CONSOLE_LINES 40

/* The facts of the target that the load worked on, which with --load-dir is not the row's. */
static const struct facts *load_facts(const struct line *line)
{
	return line->cell->sample_count ? &cell_first_sample(line->cell)->facts : line->row->facts;
}

static const struct facts *job_facts(const struct line *line)
{
	return line->table->rows[line->cell->job_row].facts;
}

static uint32_t baseline_runs(const struct line *line)
{
	return line->cell->baseline ? line->cell->baseline->figures.runs : 0;
}

static const struct settings *settings_of(const struct line *line)
{
	return &line->cell->runs[line->cell->run_count - 1]->header.plan.settings;
}

#define EITHER_HAS(fact) (load_facts(line)->fact || job_facts(line)->fact)
#define DISTURBED_BY(cause) (line->cell->disturbances >> (cause)&1)
#define HOLDS(function, condition)                    \
	static bool function(const struct line *line) \
	{                                             \
		return (condition);                   \
	}

HOLDS(is_posted, line->cell->posted)
HOLDS(lacks_baselines, line->cell->left_out)
HOLDS(is_over_limit, metric_mean_of(JOB_OVER_LIMIT, line->cell) > 0)
HOLDS(has_timed_out, line->cell->timed_out)
HOLDS(does_work_once, line->cell->does_work_once)
HOLDS(is_aged, ageing_passes(line->row->target) && !strstr(line->row->target->varied, KEY_AGE))
HOLDS(is_logged, table_origin(line->table) == ORIGIN_LOGS)
HOLDS(is_short, baseline_runs(line) && line->cell->baseline->figures.time_s < SHORTEST_SOUND_JOB_S)
HOLDS(has_few_rounds, !is_posted(line) && (line->cell->figures.runs < FEWEST_SOUND_ROUNDS ||
					   baseline_runs(line) < FEWEST_SOUND_ROUNDS))
HOLDS(is_quick_look, is_short(line) || has_few_rounds(line))
HOLDS(is_host_cached, EITHER_HAS(block.host_cached))
HOLDS(is_in_memory, EITHER_HAS(in_memory))
HOLDS(is_sparse, EITHER_HAS(sparse))
HOLDS(is_emulated, text_is(line->row->kernel->acceleration, "tcg"))
HOLDS(is_kvm, text_is(line->row->kernel->acceleration, "kvm"))
HOLDS(is_modelled, *line->row->target->disk_model)
HOLDS(is_in_virtual_time, is_modelled(line) && settings_of(line)->clock == CLOCK_VIRTUAL)
HOLDS(is_uml, text_is(line->row->kernel->engine, "uml") && !is_in_virtual_time(line))
HOLDS(is_modelled_in_real_time, is_modelled(line) && !is_in_virtual_time(line))
HOLDS(is_virtual, line->row->machine->virtual && !is_in_memory(line) && !is_host_cached(line) &&
			  !is_emulated(line) && !is_modelled(line))
HOLDS(has_lcpu_range,
      isnan(line->cell->figures.lcpu_pct) && !isnan(line->cell->figures.lcpu_pct_hi))
HOLDS(is_incomplete, line->table->gaps)
HOLDS(is_resumed, line->table->resumed)
HOLDS(combines_runs, line->cell->run_count > 1)
HOLDS(has_disagreeing_runs, cell_runs_disagree(line->cell))
HOLDS(mixes_trees, line->cell->mixes_trees)
HOLDS(is_warned, line->cell->warned)
HOLDS(has_outliers, line->cell->figures.outliers)
HOLDS(has_steal, DISTURBED_BY(DISTURBED_BY_STEAL))
HOLDS(has_other_processes, DISTURBED_BY(DISTURBED_BY_PROCESSES))
HOLDS(has_busy_host, DISTURBED_BY(DISTURBED_BY_BUSY_HOST))
HOLDS(has_swapping, DISTURBED_BY(DISTURBED_BY_SWAPPING))
HOLDS(has_throttling, DISTURBED_BY(DISTURBED_BY_THROTTLING))
HOLDS(has_another_run, line->cell->crowded)
HOLDS(has_retakes, line->cell->retaken)
HOLDS(has_failed_samples, line->cell->figures.failed > line->cell->timed_out)
HOLDS(lacks_baseline, !is_posted(line) && line->cell->figures.runs && !baseline_runs(line) &&
			      isnan(line->cell->figures.ratio))
HOLDS(is_unreached, line->cell->unreached)
HOLDS(is_unchecked, line->cell->unchecked)
HOLDS(has_estimated_loads,
      line->block->load->opaque && !(line->cell->figures.runs && isnan(line->cell->figures.loads)))
HOLDS(has_coarse_loads, text_is(pairs_get(&line->block->load->params, "sync"), "pass") &&
				line->cell->figures.loads < FEWEST_SYNCED_PASSES)
HOLDS(lacks_cgroup, text_is(line->row->kernel->accounting, "process tree"))
HOLDS(is_traced, *settings_of(line)->during)
HOLDS(lacks_interval,
      !is_posted(line) && line->cell->figures.runs + line->cell->timed_out < FEWEST_FOR_INTERVAL)
HOLDS(is_one_instance,
      line->row->facts->known && line->table->row_count > 1 && !lacks_interval(line) &&
	      !is_in_memory(line) &&
	      (line->row->target->kind == TARGET_DIRECTORY || !settings_of(line)->remake))
HOLDS(misses_goal, cell_misses_until(line->table, line->cell))
HOLDS(is_selection, line->table->hidden_cells)
HOLDS(has_several_references,
      table_has_several_machines(line->table) &&
	      (line->table->reference_named || table_has_view(line->table, VIEW_AGAINST_REFERENCE)))

static bool has_too_fast_model(const struct line *line)
{
	for (size_t i = 0; i < line->cell->sample_count; i++)
		if (sample_is_host_limited(line->cell->samples[i]))
			return true;
	return false;
}

HOLDS(is_host_limited, has_too_fast_model(line) && !is_in_virtual_time(line))
HOLDS(is_cpu_limited, has_too_fast_model(line) && is_in_virtual_time(line))

static const char *left_running(const struct line *line)
{
	for (size_t i = 0; i < line->cell->sample_count; i++)
		if (*line->cell->samples[i]->left_running)
			return line->cell->samples[i]->left_running;
	return NULL;
}

HOLDS(leaves_work, left_running(line))

static bool sees_load_files(const struct line *line)
{
	const struct table *table = line->table;
	bool files = false;

	for (size_t i = 0; i < table->block_count; i++)
		files = files || table->blocks[i].load->device_use ||
			table->blocks[i].load->has_files;
	return files && table_job(table)->works_at_top &&
	       cell_has_job_there(line->table, line->cell) &&
	       line->row->target->kind == TARGET_DIRECTORY && !row_is_other(line->row) &&
	       line->row->plan->load_files_in_view;
}

static bool shares_disk(const struct line *line)
{
	const struct device_facts *own = &load_facts(line)->block;
	const struct device_facts *other = &job_facts(line)->block;

	if (!line->cell->sample_count || !cell_first_sample(line->cell)->job_facts.known)
		return false;
	for (size_t i = 0; i < own->disk_count; i++)
		for (size_t k = 0; k < other->disk_count; k++)
			if (text_is(own->disks[i].name, other->disks[k].name))
				return true;
	return false;
}

static const struct {
	const char *name;
	size_t offset;
} queue_facts[] = {
	{ "read_ahead_kb", offsetof(struct facts, read_ahead_kb) },
	{ "nr_requests", offsetof(struct facts, nr_requests) },
	{ "wbt_lat_usec", offsetof(struct facts, wbt_lat_usec) },
	{ "rotational", offsetof(struct facts, rotational) },
};

/* UNKNOWN also for a row that is compared with none, or has the value in its name. */
static int64_t queue_fact(const struct row *row, size_t fact)
{
	if (row_is_other(row) || strstr(row->target->varied, queue_facts[fact].name))
		return UNKNOWN;
	return *(const int64_t *)((const char *)row->facts + queue_facts[fact].offset);
}

static bool differs_in_queue_fact(const struct line *line, size_t fact)
{
	const int64_t own = queue_fact(line->row, fact);

	for (size_t i = 0; own != UNKNOWN && i < line->table->row_count; i++) {
		const int64_t other = queue_fact(&line->table->rows[i], fact);

		if (other != UNKNOWN && other != own)
			return true;
	}
	return false;
}

static bool has_unlike_queue(const struct line *line)
{
	for (size_t i = 0; i < COUNT_OF(queue_facts); i++)
		if (differs_in_queue_fact(line, i))
			return true;
	return false;
}

/* A scheduler brings its own queue depth and throttling, so they are part of what is compared. */
HOLDS(has_queue_of_its_scheduler,
      has_unlike_queue(line) && strstr(line->row->target->varied, "scheduler"))
HOLDS(has_unlike_queue_unasked, has_unlike_queue(line) && !has_queue_of_its_scheduler(line))

/* The lines that a caveat holds for. */
struct marked {
	struct line *lines;
	size_t count;
};

static const char *gaps_text(const struct marked *marked)
{
	return marked->lines[0].table->gaps;
}

static const char *quick_look_text(const struct marked *marked)
{
	AUTO_STRV struct strv reasons = { 0 };

	for (size_t i = 0; i < marked->count; i++)
		if (has_few_rounds(&marked->lines[i]))
			strv_add_once(&reasons, "there are fewer than five good samples");
	for (size_t i = 0; i < marked->count; i++)
		if (is_short(&marked->lines[i]))
			strv_add_once(&reasons,
				      "a job of under 30 s may never meet the periodic writeback");
	return intern_join(&reasons, ", and ");
}

static const char *runs_text(const struct marked *marked)
{
	size_t most = 0;

	for (size_t i = 0; i < marked->count; i++)
		most = max_u64(most, marked->lines[i].cell->run_count);
	return intern_printf("%zu", most);
}

static const char *retakes_text(const struct marked *marked)
{
	size_t count = 0;

	for (size_t i = 0; i < marked->count; i++)
		count += marked->lines[i].cell->retaken;
	return intern_printf(count == 1 ? "%zu disturbed sample was" : "%zu disturbed samples were",
			     count);
}

/* "read_ahead_kb (128 on ext4, 4096 on btrfs)", with the first row that has each value. */
static const char *queues_text(const struct marked *marked)
{
	AUTO_STRV struct strv facts = { 0 };

	for (size_t i = 0; i < COUNT_OF(queue_facts); i++) {
		AUTO_MAP struct map seen = { 0 };
		AUTO_STRV struct strv values = { 0 };

		for (size_t k = 0; k < marked->count; k++) {
			const struct line *line = &marked->lines[k];
			const char *value = intern_printf("%" PRId64, queue_fact(line->row, i));

			if (differs_in_queue_fact(line, i) && map_add(&seen, value))
				strv_addf(&values, "%s on %s", value, line->row->name);
		}
		if (values.count)
			strv_addf(&facts, "%s (%s)", queue_facts[i].name,
				  intern_join(&values, ", "));
	}
	return intern_prose(&facts);
}

static const char *tracer_text(const struct marked *marked)
{
	return settings_of(marked->lines)->during;
}

static const char *leftovers_text(const struct marked *marked)
{
	return left_running(marked->lines);
}

enum prominence {
	PLAIN,
	GRAVE, /* it stands beneath the findings */
	REMARKED, /* the tables say it, unless it holds for a cell that is hidden */
	GENERAL, /* it is no mark of a cell */
};

#define UNLIKE_QUEUES                                                                             \
	"the rows differ in {}, which alone can move a result. \"--set queue.NAME=VALUE\" makes " \
	"them alike."

static const struct caveat {
	const char *name;
	bool (*holds)(const struct line *line); /* NULL for a mark that a job's metric gives */
	const char *explanation;
	enum prominence prominence;
	const char *(*detail)(const struct marked *marked); /* takes the place of {} */
	bool minor; /* a short report leaves it out, or tells it in its set-up */
} caveats[] = {
	{ "posted", .holds = is_posted,
	  "the figures are as they were posted, and are tested against nothing. Their machine is "
	  "unknown, and their Ratio may be "
	  "against another row's no_load." },
	{ "0.61 log", .holds = is_logged,
	  "times are whole seconds, and a label may cover unlike machines. 0.61 itself counted no "
	  "unfinished pass, lost the CPU time of a load's running children, and logged failed "
	  "builds." },
	{ "below its cap", .holds = line_misses_cap,
	  "the load could not reach its rate, so it did less work than it was asked to.", GRAVE },
	{ "over the limit", .holds = is_over_limit,
	  "the job ended some of its work at its limit, and counts the limit for it. Time, Ratio "
	  "and the factors between rows are then bounds.",
	  GRAVE },
	{ "timed out", .holds = has_timed_out,
	  "a sample that ran into --timeout counts as the time that it had reached, so Time and "
	  "Ratio "
	  "are bounds. The CPU and load figures are of the samples that finished.",
	  GRAVE },
	{ "work done once", .holds = does_work_once,
	  "the command's first sample dwarfs the later ones, as when only the first one builds, so "
	  "there is no Ratio. Undo its work with command.reset, as in --set command.reset='make "
	  "clean'.",
	  GRAVE },
	{ QUICK_LOOK, .holds = is_quick_look, "{}.", PLAIN, quick_look_text, .minor = true },
	{ NOT_A_DISK, .holds = is_host_cached, "the disk is cached by its host, or lies in memory.",
	  GRAVE },
	{ NOT_A_DISK, .holds = is_in_memory,
	  "the filesystem lies in memory, so it cannot start cold either.", GRAVE, .minor = true },
	{ NOT_A_DISK, .holds = is_emulated,
	  "without KVM the CPU is emulated, some 20 times slower, so the disk seems that much "
	  "faster. It shows that the code works and where its CPU time goes, no more.",
	  GRAVE },
	{ "modelled disk", .holds = is_in_virtual_time,
	  "with one CPU of User-Mode Linux, it shows how filesystems meet seeks and queues. It is "
	  "no "
	  "measurement of a product, nor of scaling.",
	  GRAVE, .minor = true },
	{ "modelled disk", .holds = is_modelled_in_real_time,
	  "it shows how filesystems meet seeks and queues, and is no measurement of a product.",
	  GRAVE, .minor = true },
	{ "unlike queues", .holds = has_unlike_queue_unasked, UNLIKE_QUEUES, GRAVE, queues_text },
	{ "unlike queues", .holds = has_queue_of_its_scheduler, UNLIKE_QUEUES, GRAVE, queues_text,
	  .minor = true },
	{ "aged", .holds = is_aged,
	  "the filesystem was not fresh, but aged by churn (" KEY_AGE ").", GRAVE },
	{ "limited by the host", .holds = is_host_limited,
	  "this machine cannot serve requests as fast as the model would, so the disk is slower "
	  "than its parameters." },
	{ "limited by the CPU", .holds = is_cpu_limited,
	  "the guest's CPU cannot keep this disk busy, so the disk is slower than its parameters. "
	  "Raise --cpu-speed." },
	{ "User-Mode Linux", .holds = is_uml,
	  "it has one CPU and slow system calls, so it shows nothing about scaling.",
	  .minor = true },
	{ "LCPU% as a range", .holds = has_lcpu_range,
	  "the guest's ticks miss short bursts of a load. The range goes from the guest's count to "
	  "the host's, which includes interrupts." },
	{ "incomplete", .holds = is_incomplete, "{}.", GRAVE, gaps_text },
	{ "runs combined", .holds = combines_runs,
	  "a figure combines up to {} separate runs, each against its own baseline.", PLAIN,
	  runs_text, .minor = true },
	{ "no baseline", .holds = lacks_baselines,
	  "samples are left out, since their own run has no good sample without a load." },
	{ "runs disagree", .holds = has_disagreeing_runs,
	  "the combined runs differ beyond their own noise, so something changed between them. The "
	  "intervals count that; \"contest compare\" shows the change.",
	  GRAVE },
	{ "unlike trees", .holds = mixes_trees,
	  "the job's tree changed its size between runs that are averaged here. Report their files "
	  "apart." },
	{ "virtual disk", .holds = is_kvm,
	  "I/O passes through virtio and the host's block layer, whose CPU time and scheduling "
	  "the guest does not see.",
	  .minor = true },
	{ "kernel warning", .holds = is_warned, "the kernel logged trouble during a sample." },
	{ "left work running", .holds = leaves_work,
	  "the job left {} running. Its Time lasts until they had ended or were idle daemons, "
	  "which are killed after each sample, so every sample starts them anew.",
	  PLAIN, leftovers_text },
	{ "outliers", .holds = has_outliers,
	  "some runs lie far from the others. They are in the mean all the same.", REMARKED,
	  .minor = true },
	{ "steal time", .holds = has_steal,
	  "in some samples the hypervisor took over 5% of the CPU time." },
	{ "other processes", .holds = has_other_processes,
	  "in some samples they took over 5% of the CPU time, or half a CPU." },
	{ "busy host", .holds = has_busy_host,
	  "other work slowed the guest's CPU in some samples, so no difference within 6% of its "
	  "CPU time is reported.",
	  .minor = true },
	{ "another run", .holds = has_another_run,
	  "some samples were taken beside another run of contest, which did not take turns." },
	{ "retaken", .holds = has_retakes, "{} taken again, and only the new figures count.", PLAIN,
	  retakes_text, .minor = true },
	{ "resumed", .holds = is_resumed,
	  "the run was interrupted, and went on later with its files and filesystems made anew.",
	  .minor = true },
	{ "swapping", .holds = has_swapping, "the machine swapped during some samples." },
	{ "CPU throttling", .holds = has_throttling,
	  "a CPU quota, or heat, held back some samples." },
	{ "traced", .holds = is_traced,
	  "--during ran \"{}\" beside the job, and its cost is in the figures.", PLAIN,
	  tracer_text },
	{ "goal not reached", .holds = misses_goal,
	  "some intervals are wider than --until asked for." },
	{ "void samples", .holds = has_failed_samples, "they failed, and are in no figure.",
	  REMARKED },
	{ "no baseline", .holds = lacks_baseline, "there is no good no_load sample, so no Ratio." },
	{ "load did not reach the device", .holds = is_unreached,
	  "in some samples the device counted under a tenth of the load's bytes during the job. "
	  "The "
	  "load was held back or resting, or its work stays in the cache or goes elsewhere." },
	{ "device not checked", .holds = is_unchecked,
	  "there are no counters to show that the load reached a device.", .minor = true },
	{ "shared disk", .holds = shares_disk,
	  "the job's directory and the load's target share one disk, so they compete for it." },
	{ "loads estimated", .holds = has_estimated_loads,
	  "the unfinished passes of a command count by the mean time of its finished ones." },
	{ "loads coarse", .holds = has_coarse_loads,
	  "with sync=pass, Loads stands still during each sync, so it may be off by a whole "
	  "pass." },
	{ "load files in view", .holds = sees_load_files,
	  "this version of contest kept the loads' files in the command's directory. A command "
	  "that walked all of it worked on them too." },
	{ "no cgroup", .holds = lacks_cgroup,
	  "CPU time comes from the process tree, which misses children that nobody waits for "
	  "because their parent ignores SIGCHLD.",
	  .minor = true },
	{ "sparse image", .holds = is_sparse,
	  "its space could not be reserved, and is found as it fills.", .minor = true },
	{ "virtual machine", .holds = is_virtual,
	  "its host may cache the disk, which cannot be seen here.", .minor = true },
	{ "too few runs", .holds = lacks_interval,
	  "with fewer than three there is no interval, and no telling rows apart.", GENERAL },
	{ "one instance", .holds = is_one_instance,
	  "the filesystems were not made anew for each round, so the intervals hold for these "
	  "instances alone.",
	  GENERAL, .minor = true },
	{ "a selection", .holds = is_selection,
	  "some rows or loads are not shown. The figures are as in the whole report, and its "
	  "differences allow for all its comparisons.",
	  GENERAL },
	{ "several machines", .holds = has_several_references,
	  "a row is set only against a reference on its own machine.", GENERAL },
};

static bool holds_for(const struct caveat *caveat, const struct line *line)
{
	for (size_t i = MEASURE_METRICS; !caveat->holds && i < table_measures(line->table); i++)
		if (text_is(table_metric(line->table, i)->mark, caveat->name) &&
		    cell_earns_mark(line->cell, table_metric(line->table, i)))
			return true;
	return caveat->holds && caveat->holds(line);
}

/*
 * Whether the caveat holds for the line, or for its hidden baseline or reference, which shape its
 * figures. Sets *found to the line that it holds for.
 */
static bool holds(const struct caveat *caveat, const struct line *line, struct line *found)
{
	const struct cell *const divisors[] = { line->cell->baseline, line->cell->reference };

	*found = *line;
	if (holds_for(caveat, line))
		return true;
	for (size_t i = 0; i < COUNT_OF(divisors); i++) {
		if (!cell_is_hidden(line->table, divisors[i]))
			continue;
		*found = line_of(line->table, divisors[i]);
		if (holds_for(caveat, found))
			return true;
	}
	return false;
}

void caveats_of_line(const struct line *line, struct strv *names)
{
	struct line found;

	for (size_t i = MEASURE_METRICS; i < table_measures(line->table); i++)
		if (*table_metric(line->table, i)->mark &&
		    holds(&(struct caveat){ .name = table_metric(line->table, i)->mark }, line,
			  &found))
			strv_add_once(names, table_metric(line->table, i)->mark);
	for (size_t i = 0; i < COUNT_OF(caveats); i++)
		if (caveats[i].prominence != GENERAL && holds(&caveats[i], line, &found))
			strv_add_once(names, caveats[i].name);
}

static const char *aspect_of(const struct line *line, int aspect)
{
	return aspect == 0 ? line->row->name :
	       aspect == 1 ? line->block->load->name :
			     table_job(line->table)->name;
}

/* A caveat's name, with the rows that it holds for, or else the loads or jobs, unless that is all.
 */
static const char *term_of(const char *name, const struct marked *marked, const struct line *lines,
			   size_t count)
{
	for (int aspect = 0; aspect < 3; aspect++) {
		AUTO_MAP struct map seen = { 0 };
		AUTO_STRV struct strv named = { 0 };
		bool all = true;

		for (size_t i = 0; i < marked->count; i++)
			if (map_add(&seen, aspect_of(&marked->lines[i], aspect)) &&
			    named.count < MOST_NAMED)
				strv_add(&named, aspect_of(&marked->lines[i], aspect));
		if (map_count(&seen) > MOST_NAMED)
			strv_addf(&named, "%zu more", map_count(&seen) - MOST_NAMED);
		for (size_t i = 0; i < count && all; i++)
			all = row_is_other(lines[i].row) ||
			      !map_add(&seen, aspect_of(&lines[i], aspect));
		if (!all)
			return intern_printf("%s (%s)", name, intern_join(&named, ", "));
	}
	return name;
}

const struct sample *attempt_at(const struct cell *cell, size_t index)
{
	if (index < cell->sample_count)
		return cell->samples[index];
	index -= cell->sample_count;
	return index < cell->replaced_count ? cell->replaced[index] : NULL;
}

const char *attempt_name(const struct line *line, const struct sample *sample)
{
	return intern_printf("%s under %s, round %" PRId64 "%s", line->row->name,
			     line->block->load->name, sample->round,
			     sample->retaken ? ", taken again" : "");
}

/* /dev/kmsg spells out the line ends within a message. */
void entry_quote_log(struct entry *entry, const char *log, size_t most)
{
	g_autoptr(GString) text = g_string_new(log);
	AUTO_STRV struct strv lines = { 0 };

	g_string_replace(text, "\\x0a", "\n", 0);
	strv_split(&lines, text->str, "\n");
	for (size_t i = 0; i < lines.count && i < most; i++) {
		const char *line = g_strchomp(lines.items[i]);

		strv_add_once(&entry->quoted, line + (text_starts(line, "  | ") ? 4 : 0));
	}
}

static void explain(const struct caveat *caveat, const struct marked *marked,
		    const struct line *lines, size_t count, struct entries *entries)
{
	const char *term = term_of(caveat->name, marked, lines, count);
	const char *detail = caveat->detail ? caveat->detail(marked) : NULL;
	g_autoptr(GString) text = g_string_new(caveat->explanation);
	struct entry *entry;

	if (detail)
		g_string_replace(text, "{}", detail, 1);
	entry = entries_add(entries, term, text->str);
	for (size_t i = 0; entry && caveat->holds == is_warned && i < marked->count; i++) {
		const struct sample *sample;

		for (size_t k = 0; (sample = attempt_at(marked->lines[i].cell, k)); k++)
			if (sample->kernel_log && entry->quoted.count < MOST_WARNINGS)
				entry_quote_log(entry, sample->kernel_log, 1);
	}
}

static void explain_if_due(const struct caveat *caveat, const struct line *lines, size_t count,
			   struct entries *entries)
{
	AUTO_FREE struct line *found = xcalloc(count, sizeof(*found));
	struct marked marked = { found, 0 };

	for (size_t i = 0; i < count; i++) {
		struct line *next = &found[marked.count];

		if (holds(caveat, &lines[i], next))
			marked.count +=
				caveat->prominence != REMARKED || next->cell != lines[i].cell;
	}
	if (marked.count)
		explain(caveat, &marked, lines, count, entries);
}

static void explain_all(const struct line *lines, size_t count, bool brief, struct entries *grave,
			struct entries *others)
{
	AUTO_MAP struct map marks = { 0 };

	for (size_t i = 0; i < COUNT_OF(caveats); i++)
		if (!brief || !caveats[i].minor)
			explain_if_due(&caveats[i], lines, count,
				       caveats[i].prominence == GRAVE ? grave : others);
	for (size_t i = 0; i < count; i++) {
		const struct table *table = lines[i].table;

		if (i && table == lines[i - 1].table)
			continue;
		for (size_t k = MEASURE_METRICS; k < table_measures(table); k++) {
			const struct metric *metric = table_metric(table, k);

			if (*metric->mark && map_add(&marks, metric->mark))
				explain_if_due(
					&(struct caveat){ .name = metric->mark,
							  .explanation = metric->explanation },
					lines, count, others);
		}
		for (size_t k = 0; k < table->run_count; k++) {
			const struct strv *notes = &table->runs[k]->header.plan.notes;

			for (size_t n = 0; n < notes->count; n++)
				entries_add(others, NULL, notes->items[n]);
		}
	}
}

void caveats_explain(const struct line *lines, size_t count, struct entries *grave,
		     struct entries *others)
{
	explain_all(lines, count, false, grave, others);
}

void caveats_explain_briefly(const struct line *lines, size_t count, struct entries *grave,
			     struct entries *others)
{
	explain_all(lines, count, true, grave, others);
}

/* The random names of contest's own directories say nothing, and make equal errors differ. */
static const char *error_shown(const char *error)
{
	GString *shown = g_string_new("");

	for (const char *own; (own = strstr(error, SCRATCH_PREFIX));) {
		own += strlen(SCRATCH_PREFIX);
		g_string_append_printf(shown, "%.*s*", (int)(own - error), error);
		error = own + strspn(own, "0123456789abcdef-");
	}
	return text_intern_taken(g_string_free(g_string_append(shown, error), false));
}

/* Lists a failed sample, unless an earlier one failed in the same way. Returns whether it did. */
static bool add_failure(const struct line *line, const struct sample *sample,
			struct entries *failures)
{
	AUTO_FREE char *first_line = must(strndup(sample->error, strcspn(sample->error, "\n")));
	const char *error = error_shown(first_line);
	const char *console = sample->kernel_log ? sample->kernel_log : sample->log;
	struct entry *entry;

	for (size_t i = 0; i < failures->count; i++)
		if (failures->items[i].text == error || i + 1 == MOST_FAILURES)
			return false;
	entry = entries_add(failures, attempt_name(line, sample), error);
	if (entry && strchr(sample->error, '\n'))
		entry_quote_log(entry, strchr(sample->error, '\n') + 1, MOST_CONSOLE_LINES);
	/* The first line of a kernel's warning is among the caveats. */
	if (entry && console && sample->attempt != UNKNOWN &&
	    (console == sample->log || strchr(console, '\n')))
		entry_quote_log(entry, console, MOST_CONSOLE_LINES);
	return true;
}

/* A filesystem's failure leads the report. Any other, such as a panic, is news though retaken. */
static bool is_told_already(const struct sample *sample)
{
	AUTO_FREE char *message = kmsg_filesystem_failure(sample->kernel_log, "");

	return sample->retaken && message;
}

void caveats_add_failures(const struct line *lines, size_t count, bool brief,
			  struct entries *failures)
{
	size_t unlisted = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sample *sample;

		for (size_t k = 0; (sample = attempt_at(lines[i].cell, k)); k++)
			if (sample->error && !sample->disturbed &&
			    !(brief && is_told_already(sample)))
				unlisted += !add_failure(&lines[i], sample, failures);
	}
	if (unlisted)
		entries_add(
			failures, NULL,
			intern_printf("%zu more%s.", unlisted,
				      failures->count < MOST_FAILURES ? " in the same way" : ""));
}

const char *caveats_remark(const struct line *line, bool brief)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv remarks = { 0 };

	if (*line->origin)
		strv_add(&remarks, line->origin);
	if (cell->posted && cell->posted->remark && *cell->posted->remark)
		strv_add(&remarks, cell->posted->remark);
	if (cell->timed_out)
		strv_addf(&remarks, "%u timed out", cell->timed_out);
	if (has_failed_samples(line))
		strv_addf(&remarks, "%u failed", cell->figures.failed - cell->timed_out);
	if (cell->unreached)
		strv_addf(&remarks, "%u did not reach the device", cell->unreached);
	if (cell->figures.outliers && !brief)
		strv_addf(&remarks, "%u outlier%s", cell->figures.outliers,
			  cell->figures.outliers == 1 ? "" : "s");
	if (line_disturbed(line))
		strv_addf(&remarks, "%u disturbed", cell->disturbed);
	if (cell->warned && !brief)
		strv_addf(&remarks, "%u with a kernel warning", cell->warned);
	if (has_disagreeing_runs(line))
		strv_add(&remarks, "runs disagree");
	return intern_join(&remarks, ", ");
}

void caveats_add_names(const char *whose, const struct strv *names, struct entries *notes)
{
	if (names->count)
		entries_add(notes, NULL,
			    intern_printf("%s have caveats: %s. \"contest report\" explains.",
					  whose, intern_join(names, "; ")));
}
