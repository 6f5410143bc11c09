#include "harness/run/resume.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "harness/plan/record.h"
#include "harness/plan/resume.h"
#include "harness/record/jsonl.h"
#include "harness/sys/topology.h"
#include "lib/util/jsondiff.h"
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

/* A header from before there were parts has its place in the file. */
static size_t part_of(const struct results *results, size_t index)
{
	const int64_t part = get_counter(results->runs[index].header, "part");

	return part == UNKNOWN ? index : (size_t)part;
}

const struct run *resume_run_of(const struct resumption *resumption, size_t part)
{
	for (size_t i = 0; resumption && i < resumption->results.run_count; i++)
		if (part_of(&resumption->results, i) == part)
			return &resumption->results.runs[i];
	return NULL;
}

static int refuse_changes(const char *what, const struct strv *changes, struct error *err)
{
	if (!changes->count)
		return 0;
	error_set(err, "cannot resume, since the %s has changed:", what);
	for (size_t i = 0; i < changes->count && i < MOST_CHANGES_SHOWN; i++) {
		AUTO_FREE char *shown = text_printable(changes->items[i]);

		error_append(err, "\n  %s", shown);
	}
	if (changes->count > MOST_CHANGES_SHOWN)
		error_append(err, "\n  and %zu more", changes->count - MOST_CHANGES_SHOWN);
	return -1;
}

/* The rest of a kernel is known only once it is set up to take samples. */
static void add_machine_changes(const struct run *run, struct strv *changes)
{
	json_auto_t *machine = topology_describe();
	const json_t *kernel = run_kernel(run, 0);
	json_auto_t *running = json_deep_copy(kernel);
	struct utsname names = { 0 };

	uname(&names);
	put_text(running, "release", names.release);
	put_text(running, "build", names.version);
	jsondiff_add("machine", json_object_get(run->header, "machine"), machine, "boot", changes);
	if (text_is(get_text(kernel, "engine"), "host"))
		jsondiff_add("kernel", kernel, running, "", changes);
	if (!text_is(get_text(run->header, "version"), CONTEST_VERSION))
		strv_addf(changes, "contest: %s -> " CONTEST_VERSION,
			  get_text(run->header, "version"));
}

/* An experiment that has not begun is known by its options alone. */
static void add_experiment_changes(const struct resumption *resumption, const struct plans *plans,
				   struct strv *changes)
{
	json_auto_t *before =
		json_deep_copy(json_object_get(resumption->results.runs[0].header, "experiments"));
	json_auto_t *after = plans_experiments(plans);

	for (size_t i = 0; i < plans->count; i++) {
		const struct run *run = resume_run_of(resumption, i);
		const char *name = run ? get_text(run->header, "experiment") : "";

		if (json_object_get(before, name) && json_object_get(after, name)) {
			json_object_del(before, name);
			json_object_del(after, name);
		}
	}
	if (json_object_size(before) || json_object_size(after))
		jsondiff_add("section", before ? before : json_null(), after, "", changes);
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
		if (part_of(results, i) >= plans->count ||
		    resume_run_of(resumption, part_of(results, i)) != &results->runs[i])
			return fail(err,
				    "cannot resume, since %s holds more runs than this plan has",
				    resumption->writer.path);
	return 0;
}

int resume_check_plans(const struct resumption *resumption, const struct plans *plans,
		       struct error *err)
{
	AUTO_STRV struct strv changes = { 0 };

	if (!resumption->results.run_count)
		return 0;
	add_machine_changes(&resumption->results.runs[0], &changes);
	if (refuse_changes("machine", &changes, err) || check_parts(resumption, plans, err))
		return -1;
	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		const struct run *run = resume_run_of(resumption, i);

		if (run)
			resume_differences(plan, run_plan(run), &changes);
		if (refuse_changes("plan", &changes, err))
			return plan->experiment ? fail_within(err, "[%s]", plan->experiment) : -1;
	}
	return 0;
}

int resume_check_kernels(const struct run *run, const json_t *kernels, struct error *err)
{
	const size_t had = json_array_size(json_object_get(run->header, "kernels"));
	AUTO_STRV struct strv changes = { 0 };

	if (had != json_array_size(kernels))
		strv_addf(&changes, "kernels: %zu -> %zu", had, json_array_size(kernels));
	else
		jsondiff_add("kernel", json_object_get(run->header, "kernels"), kernels,
			     "dirty_limit_bytes why_emulated", &changes);
	return refuse_changes("machine", &changes, err);
}

int resume_check_sample(const struct run *run, const struct sample *sample, struct error *err)
{
	AUTO_STRV struct strv changes = { 0 };

	for (size_t i = 0; run && !sample->error && i < run->sample_count; i++) {
		const struct sample *earlier = &run->samples[i];

		if (earlier->error || earlier->kernel != sample->kernel ||
		    earlier->target != sample->target)
			continue;
		/* Disks and loop devices are named by chance at each boot. */
		jsondiff_add(get_text(earlier->facts, "type"), earlier->facts, sample->facts,
			     "device mkfs name host_limited", &changes);
		break;
	}
	return refuse_changes("machine", &changes, err);
}

static char *key_of(int64_t round, int64_t kernel, int64_t load, int64_t target, int64_t job_target)
{
	return xprintf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, round, kernel,
		       load, target, job_target);
}

static const struct sample *sample_of(const struct run *run, const json_t *indexes,
				      const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	AUTO_FREE char *key = key_of(step->round, (int64_t)step->kernel, (int64_t)cell->load,
				     (int64_t)cell->target, (int64_t)cell->job_target);
	const int64_t index = get_counter(indexes, key);

	return index == UNKNOWN ? NULL : &run->samples[index];
}

/* The same samples lead --until to the same rounds, so those are found again too. */
size_t resume_skip_done(const struct run *run, struct schedule *schedule, struct stop_rule *rule)
{
	json_auto_t *indexes = must(json_object());
	size_t kept = 0;
	size_t done = 0;
	bool lacking = false;

	for (size_t i = 0; i < run->sample_count; i++) {
		const struct sample *sample = &run->samples[i];
		AUTO_FREE char *key = key_of(sample->round, sample->kernel, sample->load,
					     sample->target, sample->job_target);

		put_counter(indexes, key, (int64_t)i);
	}
	for (size_t i = 0; i < schedule->count || (!lacking && stop_rule_extend(rule, schedule));
	     i++) {
		struct step step = schedule->steps[i];
		const struct sample *sample = step.kind == STEP_SAMPLE ?
						      sample_of(run, indexes, rule->plan, &step) :
						      NULL;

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
	schedule->count = lacking ? kept : 0;
	schedule_drop_idle(schedule, rule->plan);
	/* Rounds that come later must not repeat a number, even if lines were taken out by hand. */
	for (size_t i = 0; i < run->sample_count; i++) {
		schedule->samples = max_u64(schedule->samples, (uint64_t)run->samples[i].number);
		schedule->rounds =
			(uint32_t)max_u64(schedule->rounds, (uint64_t)run->samples[i].round);
	}
	return done;
}
