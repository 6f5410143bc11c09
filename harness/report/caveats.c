#include "harness/report/caveats.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "harness/report/parts.h"
#include "harness/stats/figures.h"
#include "harness/target/ageing.h"
#include "lib/util/text.h"

/* The usual writeback period: a shorter job may never meet the flusher. */
#define SHORTEST_SOUND_JOB_S 30
#define FEWEST_SOUND_ROUNDS 5
#define FEWEST_SYNCED_PASSES 2
#define MOST_NAMED 8

/* The facts of the target that the load worked on, which with --load-dir is not the row's. */
static const struct facts *load_facts(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->facts.known)
			return &cell->samples[i]->facts;
	return cell->sample_count ? &cell->samples[0]->facts : cell->row->facts;
}

static uint32_t baseline_runs(const struct cell *cell)
{
	return cell->baseline ? cell->baseline->succeeded : 0;
}

#define EITHER_HAS(fact) (load_facts(cell)->fact || cell->job_row->facts->fact)
#define DISTURBED_BY(cause) (cell->disturbances >> (cause)&1)
#define HOLDS(function, condition)                    \
	static bool function(const struct cell *cell) \
	{                                             \
		return (condition);                   \
	}

HOLDS(lacks_samples, !cell->sample_count)
HOLDS(lacks_baselines, cell->left_out)
HOLDS(is_over_limit, cell_mean_named(cell, JOB_OVER_LIMIT) > 0)
HOLDS(has_timed_out, cell->timed_out)
HOLDS(does_work_once, cell->does_work_once)
HOLDS(is_aged, ageing_passes(cell->row->target) && !strstr(cell->row->target->varied, KEY_AGE))
HOLDS(is_logged, cell->table->origin == ORIGIN_LOGS)
HOLDS(is_short,
      baseline_runs(cell) && cell->baseline->figures[MEASURE_TIME].value < SHORTEST_SOUND_JOB_S)
HOLDS(has_few_rounds, cell->sample_count && (cell->succeeded < FEWEST_SOUND_ROUNDS ||
					     baseline_runs(cell) < FEWEST_SOUND_ROUNDS))
HOLDS(is_quick_look, is_short(cell) || has_few_rounds(cell))
HOLDS(is_host_cached, EITHER_HAS(block.host_cached))
HOLDS(is_in_memory, EITHER_HAS(in_memory))
HOLDS(is_sparse, EITHER_HAS(sparse))
HOLDS(is_emulated, text_is(cell->row->kernel->acceleration, "tcg"))
HOLDS(is_kvm, text_is(cell->row->kernel->acceleration, "kvm"))
HOLDS(is_modelled, *cell->row->target->disk_model)
HOLDS(is_in_virtual_time, is_modelled(cell) && cell_plan(cell)->settings.clock == CLOCK_VIRTUAL)
HOLDS(is_uml, text_is(cell->row->kernel->acceleration, "ptrace") && !is_in_virtual_time(cell))
HOLDS(is_modelled_in_real_time, is_modelled(cell) && !is_in_virtual_time(cell))
HOLDS(is_virtual, cell->row->machine->virtual && !is_in_memory(cell) && !is_host_cached(cell) &&
			  !is_emulated(cell) && !is_modelled(cell))
HOLDS(has_lcpu_range, isnan(figure_lcpu_pct(cell)) && !isnan(figure_lcpu_pct_hi(cell)))
HOLDS(is_incomplete, cell->table->gaps)
HOLDS(is_resumed, cell->table->resumed)
HOLDS(combines_runs, cell->run_count > 1)
HOLDS(has_disagreeing_runs,
      cell->figures[MEASURE_TIME].runs_disagree || cell->figures[MEASURE_RATIO].runs_disagree)
HOLDS(mixes_trees, cell->mixes_trees)
HOLDS(is_warned, cell->warned)
HOLDS(has_outliers, cell->outlier_count)
HOLDS(has_steal, DISTURBED_BY(DISTURBED_BY_STEAL))
HOLDS(has_other_processes, DISTURBED_BY(DISTURBED_BY_PROCESSES))
HOLDS(has_busy_host, DISTURBED_BY(DISTURBED_BY_BUSY_HOST))
HOLDS(has_swapping, DISTURBED_BY(DISTURBED_BY_SWAPPING))
HOLDS(has_throttling, DISTURBED_BY(DISTURBED_BY_THROTTLING))
HOLDS(has_another_run, cell->crowded)
HOLDS(has_retakes, cell->retaken)
HOLDS(has_failed_samples, cell->failed > cell->timed_out)
HOLDS(lacks_baseline, cell->sample_count && cell->succeeded && !baseline_runs(cell) &&
			      isnan(cell->figures[MEASURE_RATIO].value))
HOLDS(is_unreached, cell->unreached)
HOLDS(is_unchecked, cell->unchecked)
HOLDS(has_estimated_loads,
      cell->block->load->opaque && !(cell->succeeded && isnan(figure_loads(cell))))
HOLDS(has_coarse_loads, text_is(pairs_get(&cell->block->load->params, "sync"), "pass") &&
				figure_loads(cell) < FEWEST_SYNCED_PASSES)
HOLDS(lacks_cgroup, text_is(cell->row->kernel->accounting, "process tree"))
HOLDS(is_traced, *cell_plan(cell)->settings.during)
HOLDS(lacks_interval, cell->sample_count && cell->succeeded + cell->timed_out < FEWEST_FOR_INTERVAL)
HOLDS(is_one_instance,
      cell->row->facts->known && cell->table->rows.count > 1 && !lacks_interval(cell) &&
	      !is_in_memory(cell) &&
	      (cell->row->target->kind == TARGET_DIRECTORY || !cell_plan(cell)->settings.remake))

HOLDS(is_selection, cell->table->cells.count < cell->table->all_cells.count)
HOLDS(has_several_references,
      table_has_several_machines(cell->table) &&
	      (cell->table->reference_named || table_has_view(cell->table, VIEW_AGAINST_REFERENCE)))

/* Whether the cell's last run had --until, and its interval is wider than that. */
static bool misses_until(const struct cell *cell)
{
	const struct plan_record *plan = cell_plan(cell);
	const bool loaded = plan->load_count > 1;
	const size_t measure = leading_metric(&plan->job) ? cell->block->measure :
							    until_measure(&plan->settings, loaded);

	return plan->settings.until > 0 && !(loaded && block_is_baseline(cell->block)) &&
	       !(estimate_half_width(&cell->figures[measure]) <= plan->settings.until);
}

static bool has_too_fast_model(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (sample_is_host_limited(cell->samples[i]))
			return true;
	return false;
}

HOLDS(is_host_limited, has_too_fast_model(cell) && !is_in_virtual_time(cell))
HOLDS(is_cpu_limited, has_too_fast_model(cell) && is_in_virtual_time(cell))

static const char *left_running(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (*cell->samples[i]->left_running)
			return cell->samples[i]->left_running;
	return NULL;
}

HOLDS(leaves_work, left_running(cell))

static bool sees_load_files(const struct cell *cell)
{
	const struct table *table = cell->table;
	bool files = false;

	for_each(block, table->blocks)
		files = files || block->load->device_use || block->load->has_files;
	return files && table->job->works_at_top && cell_has_job_there(cell) &&
	       cell->row->target->kind == TARGET_DIRECTORY && !row_is_other(cell->row) &&
	       cell->row->plan->load_files_in_view;
}

static bool shares_disk(const struct cell *cell)
{
	const struct device_facts *own = &load_facts(cell)->block;
	const struct device_facts *other = &cell->job_row->facts->block;

	if (!cell->sample_count || cell->samples[0]->job_target == cell->samples[0]->target)
		return false;
	for (size_t i = 0; i < own->disk_count; i++)
		for (size_t k = 0; k < other->disk_count; k++)
			if (text_is(own->disks[i].name, other->disks[k].name))
				return true;
	return false;
}

#define READ_AHEAD_FACT 0

static const struct {
	const char *name;
	size_t offset;
} queue_facts[] = {
	[READ_AHEAD_FACT] = { "read_ahead_kb", offsetof(struct facts, read_ahead_kb) },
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

static bool queues_differ_in(const struct row *a, const struct row *b, size_t fact)
{
	return queue_fact(a, fact) != UNKNOWN && queue_fact(b, fact) != UNKNOWN &&
	       queue_fact(a, fact) != queue_fact(b, fact);
}

static bool differs_in_queue_fact(const struct cell *cell, size_t fact)
{
	for_each(row, cell->table->rows)
		if (queues_differ_in(cell->row, row, fact))
			return true;
	return false;
}

/*
 * A scheduler brings its own queue depth and throttling, and btrfs its own read-ahead, which the
 * set-up names. Such differences are `inherent` in what is compared.
 */
static bool has_unlike_queue(const struct cell *cell, bool inherent)
{
	const struct target_spec *own = cell->row->target;

	for (size_t i = 0; i < COUNT_OF(queue_facts); i++)
		for_each(row, cell->table->rows)
			if (queues_differ_in(cell->row, row, i) &&
			    inherent == (strstr(own->varied, "scheduler") ||
					 (i == READ_AHEAD_FACT &&
					  text_is(own->type, "btrfs") !=
						  text_is(row->target->type, "btrfs"))))
				return true;
	return false;
}

HOLDS(has_unlike_queue_unasked, has_unlike_queue(cell, false))
HOLDS(has_queue_of_its_own, has_unlike_queue(cell, true) && !has_unlike_queue(cell, false))

/* These give the detail of a caveat, from the cells that it holds for. */
static const char *gaps_text(struct cells marked)
{
	return marked.items[0]->table->gaps;
}

static const char *quick_look_text(struct cells marked)
{
	AUTO_STRV struct strv reasons = { 0 };

	for_each(cell, marked)
		if (has_few_rounds(cell))
			strv_add_once(&reasons, "there are fewer than five good samples");
	for_each(cell, marked)
		if (is_short(cell))
			strv_add_once(&reasons,
				      "a job of under 30 s may never meet the periodic writeback");
	return intern_join(&reasons, ", and ");
}

static const char *runs_text(struct cells marked)
{
	size_t most = 0;

	for_each(cell, marked)
		most = max_u64(most, cell->run_count);
	return intern_printf("%zu", most);
}

static const char *retakes_text(struct cells marked)
{
	size_t count = 0;

	for_each(cell, marked)
		count += cell->retaken;
	return intern_printf(count == 1 ? "%zu disturbed sample was" : "%zu disturbed samples were",
			     count);
}

/* "read_ahead_kb (128 on ext4, 4096 on btrfs)", with the first row that has each value. */
static const char *queues_text(struct cells marked)
{
	AUTO_STRV struct strv facts = { 0 };

	for (size_t i = 0; i < COUNT_OF(queue_facts); i++) {
		AUTO_MAP struct map seen = { 0 };
		AUTO_STRV struct strv values = { 0 };

		for_each(cell, marked) {
			const char *value = intern_printf("%" PRId64, queue_fact(cell->row, i));

			if (differs_in_queue_fact(cell, i) && map_add(&seen, value))
				strv_addf(&values, "%s on %s", value, cell->row->name);
		}
		if (values.count)
			strv_addf(&facts, "%s (%s)", queue_facts[i].name,
				  intern_join(&values, ", "));
	}
	return intern_prose(&facts);
}

static const char *tracer_text(struct cells marked)
{
	return cell_plan(marked.items[0])->settings.during;
}

static const char *leftovers_text(struct cells marked)
{
	return left_running(marked.items[0]);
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
	bool (*holds)(const struct cell *cell); /* NULL for a mark that a job's metric gives */
	const char *explanation;
	enum prominence prominence;
	const char *(*detail)(struct cells marked); /* takes the place of {} */
	bool minor; /* a short report leaves it out, or tells it in its set-up */
} caveats[] = {
	{ "posted", .holds = lacks_samples,
	  "the figures are as they were posted, and are tested against nothing. Their machine is "
	  "unknown, and their Ratio may be against another row's no_load." },
	{ "0.61 log", .holds = is_logged,
	  "times are whole seconds, and a label may cover unlike machines. 0.61 itself counted no "
	  "unfinished pass, lost the CPU time of a load's running children, and logged failed "
	  "builds." },
	{ "below its cap", .holds = cell_misses_cap,
	  "the load could not reach its rate, so it did less work than it was asked to.", GRAVE },
	{ "over the limit", .holds = is_over_limit,
	  "the job ended some of its work at its limit, and counts the limit for it. Time, Ratio "
	  "and the factors between rows are then bounds.",
	  GRAVE },
	{ "timed out", .holds = has_timed_out,
	  "a sample that ran into --timeout counts as the time that it had reached, so Time and "
	  "Ratio are bounds. The CPU and load figures are of the samples that finished.",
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
	  "no measurement of a product, nor of scaling.",
	  GRAVE, .minor = true },
	{ "modelled disk", .holds = is_modelled_in_real_time,
	  "it shows how filesystems meet seeks and queues, and is no measurement of a product.",
	  GRAVE, .minor = true },
	{ "unlike queues", .holds = has_unlike_queue_unasked, UNLIKE_QUEUES, GRAVE, queues_text },
	{ "unlike queues", .holds = has_queue_of_its_own, UNLIKE_QUEUES, GRAVE, queues_text,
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
	  "I/O passes through virtio and the host's block layer, whose CPU time and scheduling the "
	  "guest does not see.",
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
	{ "goal not reached", .holds = misses_until,
	  "some intervals are wider than --until asked for." },
	{ "void samples", .holds = has_failed_samples, "they failed, and are in no figure.",
	  REMARKED },
	{ "no baseline", .holds = lacks_baseline, "there is no good no_load sample, so no Ratio." },
	{ "load did not reach the device", .holds = is_unreached,
	  "in some samples the device counted under a tenth of the load's bytes during the job. "
	  "The load was held back or resting, or its work stays in the cache or goes elsewhere." },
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

static bool holds_for(const struct caveat *caveat, const struct cell *cell)
{
	if (caveat->holds)
		return caveat->holds(cell);
	for_each(metric, cell->table->metrics)
		if (text_is(metric->mark, caveat->name) &&
		    cell_metric(cell, metric).lowest < metric->least)
			return true;
	return false;
}

/* The cell's baseline or reference, if that is hidden and the caveat holds for it; or NULL. */
static struct cell *marked_divisor(const struct caveat *caveat, const struct cell *cell)
{
	struct cell *const divisors[] = { cell->baseline, cell->reference };

	for (size_t i = 0; i < COUNT_OF(divisors); i++)
		if (divisors[i] && divisors[i]->hidden && holds_for(caveat, divisors[i]))
			return divisors[i];
	return NULL;
}

static bool bears_on(const struct caveat *caveat, const struct cell *cell)
{
	return holds_for(caveat, cell) || marked_divisor(caveat, cell);
}

void caveats_of_cell(const struct cell *cell, struct strv *names)
{
	for_each(metric, cell->table->metrics)
		if (*metric->mark && bears_on(&(struct caveat){ .name = metric->mark }, cell))
			strv_add_once(names, metric->mark);
	for (size_t i = 0; i < COUNT_OF(caveats); i++)
		if (caveats[i].prominence != GENERAL && bears_on(&caveats[i], cell))
			strv_add_once(names, caveats[i].name);
}

/* The name of its row, its load or its job. */
static const char *aspect_of(const struct cell *cell, int aspect)
{
	return aspect == 0 ? cell->row->name :
	       aspect == 1 ? cell->block->load->name :
			     cell->table->job->name;
}

/* The caveat's name with the rows, or else the loads or jobs, that it holds for, unless for all. */
static const char *term_of(const char *name, struct cells marked, struct cells cells)
{
	for (int aspect = 0; aspect < 3; aspect++) {
		AUTO_MAP struct map seen = { 0 };
		AUTO_STRV struct strv named = { 0 };
		bool all = true;

		for_each(cell, marked)
			if (map_add(&seen, aspect_of(cell, aspect)) && named.count < MOST_NAMED)
				strv_add(&named, aspect_of(cell, aspect));
		if (map_count(&seen) > MOST_NAMED)
			strv_addf(&named, "%zu more", map_count(&seen) - MOST_NAMED);
		for_each(cell, cells)
			all = all &&
			      (row_is_other(cell->row) || !map_add(&seen, aspect_of(cell, aspect)));
		if (!all)
			return intern_printf("%s (%s)", name, intern_join(&named, ", "));
	}
	return name;
}

static void explain(const struct caveat *caveat, struct cells cells, struct entries *entries)
{
	AUTO_LIST struct cells marked = { 0 };
	g_autoptr(GString) text = g_string_new(caveat->explanation);
	struct entry *entry;

	for_each(cell, cells) {
		struct cell *found = holds_for(caveat, cell) ? cell : marked_divisor(caveat, cell);

		if (found && (caveat->prominence != REMARKED || found != cell))
			LIST_ADD(marked, found);
	}
	if (!marked.count)
		return;
	if (caveat->detail)
		g_string_replace(text, "{}", caveat->detail(marked), 1);
	entry = entries_add(entries, term_of(caveat->name, marked, cells), text->str);
	if (entry && caveat->holds == is_warned)
		quote_kernel_warnings(marked, entry);
}

void caveats_explain(struct cells cells, bool brief, struct entries *grave, struct entries *others)
{
	AUTO_MAP struct map marks = { 0 };
	const struct table *table = NULL;

	for (size_t i = 0; i < COUNT_OF(caveats); i++)
		if (!brief || !caveats[i].minor)
			explain(&caveats[i], cells,
				caveats[i].prominence == GRAVE ? grave : others);
	for_each(cell, cells) {
		if (cell->table == table)
			continue;
		table = cell->table;
		for_each(metric, table->metrics)
			if (*metric->mark && map_add(&marks, metric->mark))
				explain(&(struct caveat){ metric->mark,
							  .explanation = metric->explanation },
					cells, others);
		for (size_t i = 0; i < table->run_count; i++)
			for_each(note, table->runs[i]->header.plan.notes)
				entries_add(others, NULL, note);
	}
}

uint32_t cell_disturbed(const struct cell *cell)
{
	const uint32_t harmless = 1U << DISTURBED_BY_WARNING | 1U << DISTURBED_BY_BUSY_HOST;

	return cell->disturbances & ~harmless ? cell->disturbed : 0;
}

const char *caveats_remark(const struct cell *cell, bool brief)
{
	AUTO_STRV struct strv remarks = { 0 };

	if (*cell->origin)
		strv_add(&remarks, cell->origin);
	if (*cell->remark)
		strv_add(&remarks, cell->remark);
	if (cell->timed_out)
		strv_addf(&remarks, "%u timed out", cell->timed_out);
	if (has_failed_samples(cell))
		strv_addf(&remarks, "%u failed", cell->failed - cell->timed_out);
	if (cell->unreached)
		strv_addf(&remarks, "%u did not reach the device", cell->unreached);
	if (cell->outlier_count && !brief)
		strv_addf(&remarks, "%zu outlier%s", cell->outlier_count,
			  cell->outlier_count == 1 ? "" : "s");
	if (cell_disturbed(cell))
		strv_addf(&remarks, "%u disturbed", cell->disturbed);
	if (cell->warned && !brief)
		strv_addf(&remarks, "%u with a kernel warning", cell->warned);
	if (has_disagreeing_runs(cell))
		strv_add(&remarks, "runs disagree");
	return intern_join(&remarks, ", ");
}
