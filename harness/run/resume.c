#include "harness/run/resume.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "harness/plan/record.h"
#include "harness/record/jsonl.h"
#include "harness/sample/local_executor.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define MOST_CHANGES_SHOWN 12

static int read_runs(struct resumption *resumption, const char *path, struct error *err)
{
	FILE *in = fopen(path, "re");
	AUTO_LINE_READER struct line_reader lines = line_reader_of(in, path);
	int result;

	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = jsonl_read(&resumption->results, &lines, err);
	fclose(in);
	if (result == 0 && lines.utf16)
		return fail(err, "%s is UTF-16, so nothing can be added; save it as UTF-8", path);
	return result;
}

int resume_open(struct resumption *resumption, const char *path, struct error *err)
{
	*resumption = (struct resumption){ 0 };
	if (writer_reopen(&resumption->writer, path, err))
		return -1;
	return resumption->writer.whole_bytes ? read_runs(resumption, path, err) : 0;
}

void resume_close(struct resumption *resumption)
{
	free(writer_close(&resumption->writer));
	results_free(&resumption->results);
}

const struct run *resume_run_of(const struct resumption *resumption, size_t part)
{
	for (size_t i = 0; resumption && i < resumption->results.run_count; i++)
		if (resumption->results.runs[i].header.part == (int64_t)part)
			return &resumption->results.runs[i];
	return NULL;
}

static int refuse_changes(const char *what, const struct strv *changes, struct error *err)
{
	if (!changes->count)
		return 0;
	error_set(err, "cannot resume, since the %s has changed:", what);
	for (size_t i = 0; i < changes->count && i < MOST_CHANGES_SHOWN; i++)
		error_append(err, "\n  %s", intern_printable(changes->items[i]));
	if (changes->count > MOST_CHANGES_SHOWN)
		error_append(err, "\n  and %zu more", changes->count - MOST_CHANGES_SHOWN);
	return -1;
}

/* The rest of a kernel is known only once it is set up to take samples. */
static void add_machine_changes(const struct run *run, struct strv *changes)
{
	const struct header *header = &run->header;
	const struct machine machine = machine_describe();
	struct kernel running = header->kernels[0];
	struct utsname names = { 0 };

	uname(&names);
	running.release = names.release;
	running.build = names.version;
	schema_diff(&machine_schema, "machine", &header->machine, &machine, IGNORED_BY_RESUME,
		    changes);
	if (text_is(running.engine, "host"))
		schema_diff(&kernel_schema, "kernel", header->kernels, &running, IGNORED_BY_RESUME,
			    changes);
}

static bool has_begun(const struct resumption *resumption, const char *experiment)
{
	for (size_t i = 0; i < resumption->results.run_count; i++)
		if (text_is(resumption->results.runs[i].header.experiment, experiment))
			return true;
	return false;
}

/* An experiment that has not begun is known by its options alone. */
static void add_experiment_changes(const struct resumption *resumption, const struct plans *plans,
				   struct strv *changes)
{
	const struct pairs *before = &resumption->results.runs[0].header.experiments;
	AUTO_PAIRS struct pairs after = plans_experiments(plans);

	for (size_t i = 0; i < after.names.count; i++)
		if (has_begun(resumption, after.names.items[i]))
			text_replace(&after.texts.items[i],
				     xstrdup(pairs_get(before, after.names.items[i])));
	pairs_diff("section", before, &after, changes);
}

static const char *workload_names(const struct plan_record *record, bool loads)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < (loads ? record->load_count : 1 + record->more_job_count); i++) {
		const struct workload_record *each =
			loads ? &record->loads[i] : plan_record_job(record, i);

		strv_addf(&names, *each->varied ? "%s (%s)" : "%s%s", each->name, each->varied);
	}
	return intern_join(&names, ", ");
}

static const char *target_types(const struct plan_record *record)
{
	AUTO_STRV struct strv types = { 0 };

	for (size_t i = 0; i < record->target_count; i++)
		strv_add(&types, record->targets[i].type);
	return intern_join(&types, ", ");
}

/* Lines such as "io_load size: 1G -> 2G". */
static void add_plan_changes(const struct plan_record *before, const struct plan *plan,
			     struct strv *changes)
{
	AUTO_PLAN_RECORD struct plan_record after = plan_record_of(plan);

	text_diff("", "job", workload_names(before, false), workload_names(&after, false), changes);
	text_diff("", "loads", workload_names(before, true), workload_names(&after, true), changes);
	text_diff("", "targets", target_types(before), target_types(&after), changes);
	schema_diff(&settings_schema, "", &before->settings, &after.settings, IGNORED_BY_RESUME,
		    changes);
	text_diff("", "shard", before->shard, after.shard, changes);
	for (size_t i = 0; i < plan->job_count; i++) {
		struct workload_record job = *plan_record_job(&after, i);
		const struct workload_record *earlier =
			plan_record_find(before, job.name, job.varied);

		if (earlier && setup_reduction(&plan->jobs[i]))
			job.tree = earlier->tree;
		schema_diff(&job_schema, job.name, earlier, &job, IGNORED_BY_RESUME, changes);
	}
	for (size_t i = 0; i < after.load_count; i++)
		schema_diff(&load_schema, after.loads[i].name,
			    plan_record_find(before, after.loads[i].name, after.loads[i].varied),
			    &after.loads[i], IGNORED_BY_RESUME, changes);
	for (size_t i = 0; i < after.target_count && i < before->target_count; i++)
		schema_diff(&target_schema, intern_printf("target %zu", i + 1), &before->targets[i],
			    &after.targets[i], IGNORED_BY_RESUME, changes);
}

static int check_parts(const struct resumption *resumption, const struct plans *plans,
		       struct error *err)
{
	const struct results *results = &resumption->results;
	AUTO_STRV struct strv changes = { 0 };

	add_experiment_changes(resumption, plans, &changes);
	if (refuse_changes("plan", &changes, err))
		return -1;
	for (size_t i = 0; i < results->run_count; i++)
		if ((uint64_t)results->runs[i].header.part >= plans->count ||
		    resume_run_of(resumption, (size_t)results->runs[i].header.part) !=
			    &results->runs[i])
			return fail(err,
				    "cannot resume, since %s holds more runs than this plan has",
				    resumption->writer.path);
	return 0;
}

int resume_check_plans(const struct resumption *resumption, const struct plans *plans,
		       struct error *err)
{
	const struct run *first = resumption->results.runs;
	AUTO_STRV struct strv changes = { 0 };

	if (!resumption->results.run_count)
		return 0;
	if (!text_is(first->header.version, CONTEST_VERSION))
		return fail(err,
			    "cannot resume a run of contest %s with contest " CONTEST_VERSION
			    "; finish it with that version, or start anew",
			    intern_printable(first->header.version));
	add_machine_changes(first, &changes);
	if (refuse_changes("machine", &changes, err) || check_parts(resumption, plans, err))
		return -1;
	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		const struct run *run = resume_run_of(resumption, i);

		if (run)
			add_plan_changes(&run->header.plan, plan, &changes);
		if (refuse_changes("plan", &changes, err))
			return plan->experiment ? fail_within(err, "[%s]", plan->experiment) : -1;
	}
	return 0;
}

int resume_check_kernels(const struct run *run, const struct header *current, struct error *err)
{
	const size_t had = run->header.kernel_count;
	AUTO_STRV struct strv changes = { 0 };

	if (had != current->kernel_count)
		strv_addf(&changes, "kernels: %zu -> %zu", had, current->kernel_count);
	for (size_t i = 0; had == current->kernel_count && i < had; i++)
		schema_diff(&kernel_schema, "kernel", &run->header.kernels[i], &current->kernels[i],
			    IGNORED_BY_RESUME, &changes);
	return refuse_changes("machine", &changes, err);
}

int resume_check_tree(const struct run *run, const struct plan *plan, struct error *err)
{
	AUTO_PLAN_RECORD struct plan_record current = plan_record_of(plan);
	AUTO_STRV struct strv lines = { 0 };

	for (size_t i = 0; i < plan->job_count; i++)
		if (setup_reduction(&plan->jobs[i]))
			schema_diff(&tree_schema, "", &plan_record_job(&run->header.plan, i)->tree,
				    &plan_record_job(&current, i)->tree, 0, &lines);
	if (!lines.count)
		return 0;
	return fail(err, "cannot resume: the files that the %s job reads have changed (%s)",
		    current.job.name, intern_join(&lines, "; "));
}

int resume_check_sample(const struct run *run, const struct sample *sample, struct error *err)
{
	AUTO_STRV struct strv changes = { 0 };

	for (size_t i = 0; run && !sample->error && i < run->sample_count; i++) {
		const struct sample *earlier = &run->samples[i];

		if (earlier->error || earlier->kernel != sample->kernel ||
		    earlier->target != sample->target)
			continue;
		schema_diff(&facts_schema, earlier->facts.type, &earlier->facts, &sample->facts,
			    IGNORED_BY_RESUME, &changes);
		break;
	}
	return refuse_changes("machine", &changes, err);
}

/* A number from 0 that is equal for the attempts at one sample. */
static size_t number_of(struct map *seen, const struct sample *sample)
{
	const int64_t key[] = { sample->round, sample->kernel, sample->job,
				sample->load,  sample->target, sample->job_target };

	return map_number(seen, key, sizeof(key));
}

/*
 * The same samples lead --until to the same rounds, so those are found again too. --threshold
 * judges the whole file, and so goes on from its last round.
 */
size_t resume_skip_done(const struct run *run, struct schedule *schedule, struct stop_rule *rule)
{
	AUTO_FREE const struct sample **last = xcalloc(run->sample_count, sizeof(void *));
	AUTO_MAP struct map seen = { 0 };
	const bool until = rule->plan->settings.until > 0;
	size_t kept = 0;
	size_t done = 0;
	bool lacking = false;

	for (size_t i = 0; i < run->sample_count; i++)
		last[number_of(&seen, &run->samples[i])] = &run->samples[i];
	for (size_t i = 0;
	     i < schedule->count || (until && !lacking && stop_rule_extend(rule, schedule)); i++) {
		struct step step = schedule->steps[i];
		const struct sample blank = local_executor_blank_sample(rule->plan, &step);
		const size_t number =
			step.kind == STEP_SAMPLE ? number_of(&seen, &blank) : SIZE_MAX;
		const struct sample *sample = number < run->sample_count ? last[number] : NULL;

		if (sample && sample->retaken) {
			step.earlier_attempts =
				(uint32_t)min_u64((uint64_t)sample->attempt, MOST_ATTEMPTS);
			sample = NULL;
		}
		lacking = lacking || (step.kind == STEP_SAMPLE && !sample);
		done += sample != NULL;
		if (sample)
			stop_rule_recall(rule, &step, sample);
		else
			schedule->steps[kept++] = step;
	}
	schedule->count = kept;
	/* Rounds that come later must not repeat a number, even if lines were taken out by hand. */
	for (size_t i = 0; i < run->sample_count; i++) {
		schedule->samples = max_u64(schedule->samples, (uint64_t)run->samples[i].number);
		schedule->rounds =
			(uint32_t)max_u64(schedule->rounds, (uint64_t)run->samples[i].round);
	}
	if (!lacking && (until || !stop_rule_extend(rule, schedule)))
		schedule->count = 0;
	schedule_drop_idle(schedule, rule->plan);
	return done;
}

struct schedule resume_schedule(const struct run *run, const struct plan *plan)
{
	struct schedule schedule = schedule_of(plan);
	struct stop_rule rule = stop_rule_new(plan, NO_DEADLINE);

	if (run)
		resume_skip_done(run, &schedule, &rule);
	stop_rule_free(&rule);
	return schedule;
}
