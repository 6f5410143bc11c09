#include "harness/report/marks.h"

#include "harness/report/caveats.h"
#include "harness/stats/cells.h"
#include "lib/util/text.h"

/* The usual writeback period: a shorter job may never meet the flusher. */
#define SHORTEST_SOUND_JOB_S 30
#define FEWEST_SOUND_ROUNDS 5
#define FEWEST_SYNCED_PASSES 2

static const struct row *row_of(const struct table *table, const struct cell *cell)
{
	return &table->rows[cell->row];
}

/* Of the target that the load worked on, which with --load-dir is not the row's. */
static const struct facts *load_facts(const struct cell *cell)
{
	return &cell_first_sample(cell)->facts;
}

static uint32_t baseline_runs(const struct cell *cell)
{
	return cell->baseline ? cell->baseline->figures.runs : 0;
}

#define EITHER_HAS(table, cell, fact) \
	(load_facts(cell)->fact || (table)->rows[(cell)->job_row].facts->fact)

static bool is_quick_look(const struct table *table, const struct cell *cell)
{
	(void)table;
	return !cell->posted && (cell->figures.runs < FEWEST_SOUND_ROUNDS ||
				 baseline_runs(cell) < FEWEST_SOUND_ROUNDS ||
				 cell->baseline->figures.time_s < SHORTEST_SOUND_JOB_S);
}

static bool is_posted(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->posted;
}

static bool is_logged(const struct table *table, const struct cell *cell)
{
	(void)cell;
	return table_origin(table) == ORIGIN_LOGS;
}

static bool is_uml(const struct table *table, const struct cell *cell)
{
	return text_is(row_of(table, cell)->kernel->engine, "uml");
}

static bool is_emulated(const struct table *table, const struct cell *cell)
{
	return text_is(row_of(table, cell)->kernel->acceleration, "tcg");
}

static bool is_kvm(const struct table *table, const struct cell *cell)
{
	return text_is(row_of(table, cell)->kernel->acceleration, "kvm");
}

static bool is_warned(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->warned;
}

static bool is_host_cached(const struct table *table, const struct cell *cell)
{
	return EITHER_HAS(table, cell, block.host_cached);
}

static bool is_modelled(const struct table *table, const struct cell *cell)
{
	return *row_of(table, cell)->target->disk_model;
}

static bool has_lcpu_range(const struct table *table, const struct cell *cell)
{
	(void)table;
	return isnan(cell->figures.lcpu_pct) && !isnan(cell->figures.lcpu_pct_hi);
}

static bool is_host_limited(const struct table *table, const struct cell *cell)
{
	(void)table;
	for (size_t i = 0; i < cell->sample_count; i++)
		if (sample_is_host_limited(cell->samples[i]))
			return true;
	return false;
}

static bool is_in_memory(const struct table *table, const struct cell *cell)
{
	return EITHER_HAS(table, cell, in_memory);
}

static bool is_sparse(const struct table *table, const struct cell *cell)
{
	return EITHER_HAS(table, cell, sparse);
}

static bool has_void_samples(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->figures.failed;
}

static bool lacks_baseline(const struct table *table, const struct cell *cell)
{
	(void)table;
	return !cell->posted && cell->figures.runs && !baseline_runs(cell);
}

static bool is_unreached(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->unreached;
}

static bool is_unchecked(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->unchecked;
}

static bool is_opaque(const struct table *table, const struct cell *cell)
{
	return table->blocks[cell->block].load->opaque;
}

static bool sees_load_files(const struct table *table, const struct cell *cell)
{
	bool files = false;

	for (size_t i = 0; i < table->block_count; i++)
		files = files || table->blocks[i].load->device_use ||
			table->blocks[i].load->has_files;
	return files && table_job(table)->works_at_top && cell->job_row == cell->row &&
	       row_of(table, cell)->target->kind == TARGET_DIRECTORY &&
	       !row_is_other(row_of(table, cell));
}

static bool is_coarse(const struct table *table, const struct cell *cell)
{
	const struct pairs *params = &table->blocks[cell->block].load->params;

	return text_is(pairs_get(params, "sync"), "pass") &&
	       cell->figures.loads < FEWEST_SYNCED_PASSES;
}

static bool shares_disk(const struct table *table, const struct cell *cell)
{
	const struct device_facts *own = &load_facts(cell)->block;
	const struct device_facts *other = &table->rows[cell->job_row].facts->block;

	for (size_t i = 0; cell_first_sample(cell)->job_facts.known && i < own->disk_count; i++)
		for (size_t k = 0; k < other->disk_count; k++)
			if (text_is(own->disks[i].name, other->disks[k].name))
				return true;
	return false;
}

static bool lacks_cgroup(const struct table *table, const struct cell *cell)
{
	return text_is(row_of(table, cell)->kernel->accounting, "process tree");
}

static bool is_virtual(const struct table *table, const struct cell *cell)
{
	return row_of(table, cell)->machine->virtual && !is_in_memory(table, cell) &&
	       !EITHER_HAS(table, cell, block.host_cached) && !is_emulated(table, cell) &&
	       !is_modelled(table, cell);
}

static bool has_outliers(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->figures.outliers;
}

static bool disturbed_by(const struct cell *cell, enum disturbance disturbance)
{
	return cell->disturbances >> disturbance & 1;
}

#define DISTURBED(function, disturbance)                                         \
	static bool function(const struct table *table, const struct cell *cell) \
	{                                                                        \
		(void)table;                                                     \
		return disturbed_by(cell, disturbance);                          \
	}

DISTURBED(has_steal, DISTURBED_BY_STEAL)
DISTURBED(has_company, DISTURBED_BY_PROCESSES)
DISTURBED(has_swapping, DISTURBED_BY_SWAPPING)
DISTURBED(has_throttling, DISTURBED_BY_THROTTLING)

/* The goal of the table's last run. */
static bool misses_goal(const struct table *table, const struct cell *cell)
{
	const struct plan_record *plan = &table->runs[table->run_count - 1]->header.plan;
	const bool loaded = plan->load_count > 1;
	const struct estimate time = estimate_of(cell_series(cell), MEASURE_TIME);
	const struct estimate *estimate = !loaded				  ? &time :
					  plan->settings.until_on == GOAL_STRETCH ? &cell->stretch :
										    &cell->ratio;

	return plan->settings.until > 0 && !(loaded && cell == cell->baseline) &&
	       !(estimate_reach(estimate) <= plan->settings.until);
}

static bool is_resumed(const struct table *table, const struct cell *cell)
{
	(void)cell;
	return table->resumed;
}

static bool is_incomplete(const struct table *table, const struct cell *cell)
{
	(void)cell;
	return table->gaps.count;
}

static bool has_own_baseline(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->baseline_in_part;
}

static bool is_crowded(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->crowded;
}

const struct mark known_marks[] = {
	{ "posted", is_posted,
	  "the figures are as they were posted. Their machine, job and sizes are unknown, and "
	  "their "
	  "Ratio may be against another row's no_load." },
	{ "0.61 log", is_logged,
	  "times are whole seconds, and a label may cover unlike machines. 0.61 itself counted no "
	  "unfinished pass, lost the CPU time of a load's running children, and logged failed "
	  "builds." },
	{ QUICK_LOOK, is_quick_look,
	  "the job lasts under 30 s, or there are fewer than five rounds." },
	{ NOT_A_DISK, is_host_cached, "the disk is cached by its host, or lies in memory." },
	{ NOT_A_DISK, is_in_memory,
	  "the filesystem lies in memory, so it cannot start cold either." },
	{ NOT_A_DISK, is_emulated,
	  "without KVM the CPU is emulated, some 20 times slower, so the disk seems that much "
	  "faster. It shows that the code works and where its CPU time goes, no more." },
	{ MODELLED_DISK, is_modelled,
	  "it shows how filesystems meet seeks and queues, and is no measurement of a product." },
	{ "limited by the host", is_host_limited,
	  "this machine cannot serve requests as fast as the model would, so the disk is slower "
	  "than its parameters." },
	{ "User-Mode Linux", is_uml,
	  "it has one CPU and slow system calls, so it shows nothing about scaling." },
	{ "LCPU% as a range", has_lcpu_range,
	  "the guest's ticks miss short bursts of a load. The range goes from the guest's count to "
	  "the host's, which includes interrupts." },
	{ INCOMPLETE, is_incomplete, NULL },
	{ "own baseline", has_own_baseline,
	  "no_load shows the samples of all shards or sections, and each Ratio is against those of "
	  "its own." },
	{ "unlike trees", cell_mixes_trees,
	  "the job's tree changed its size between runs that are averaged here. Report their files "
	  "apart." },
	{ "virtual disk", is_kvm,
	  "I/O passes through virtio and the host's block layer, whose CPU time and scheduling "
	  "the guest does not see." },
	{ "kernel warning", is_warned,
	  "the kernel logged a warning or oops during a sample; see kernel_log in the results." },
	{ "outliers", has_outliers,
	  "some runs lie far from the others. They are in the mean all the same." },
	{ "steal time", has_steal, "in some samples the hypervisor took over 5% of the CPU time." },
	{ "other processes", has_company,
	  "in some samples they took over 5% of the CPU time, or half a CPU." },
	{ "another run", is_crowded,
	  "during some samples contest was running a second time on the machine." },
	{ "resumed", is_resumed,
	  "the run was interrupted, and went on later with its files and filesystems made anew." },
	{ "swapping", has_swapping, "the machine swapped during some samples." },
	{ "CPU throttling", has_throttling, "a CPU quota, or heat, held back some samples." },
	{ "goal not reached", misses_goal, "some intervals are wider than --until asked for." },
	{ "void samples", has_void_samples, "they failed, and are in no figure." },
	{ "no baseline", lacks_baseline, "there is no good no_load sample, so no Ratio." },
	{ "load did not reach the device", is_unreached,
	  "in some samples the device counted under a tenth of the load's bytes. On a disk, "
	  "sync=range or a larger size gets them there." },
	{ "device not checked", is_unchecked,
	  "there are no counters to show that the load reached a device." },
	{ "shared disk", shares_disk,
	  "the job's directory and the load's target share one disk, so they compete for it." },
	{ "loads estimated", is_opaque,
	  "the unfinished passes of a command count by the mean time of its finished ones." },
	{ "loads coarse", is_coarse,
	  "with sync=pass, Loads stands still during each sync, so it may be off by a whole "
	  "pass." },
	{ "load files in view", sees_load_files,
	  "the loads' files lie in .contest-* in the command's directory. If it walks the whole "
	  "directory it works on them too; have it work in a subdirectory." },
	{ "no cgroup", lacks_cgroup,
	  "CPU time comes from the process tree, which misses children that nobody waits for "
	  "because their parent ignores SIGCHLD." },
	{ "sparse image", is_sparse, "its space could not be reserved, and is found as it fills." },
	{ "virtual machine", is_virtual,
	  "its host may cache the disk, which cannot be seen here." },
};
const size_t known_marks_count = COUNT_OF(known_marks);
