#include "harness/run/stop_rule.h"

#include <stdlib.h>

#include "harness/plan/record.h"
#include "harness/record/jsonl.h"
#include "harness/stats/comparison.h"
#include "harness/stats/summary.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define RUN_PER_RETAKES 5

static size_t cell_count(const struct plan *plan)
{
	return plan_kernel_count(plan) * plan->cell_count;
}

static struct stop_rule_cell *cell_of(const struct stop_rule *rule, const struct step *step)
{
	return &rule->cells[step->kernel * rule->plan->cell_count + step->cell];
}

struct stop_rule stop_rule_new(const struct plan *plan, int64_t deadline_ns)
{
	return (struct stop_rule){ .plan = plan,
				   .deadline_ns = deadline_ns,
				   .cells = xcalloc(cell_count(plan),
						    sizeof(struct stop_rule_cell)) };
}

void stop_rule_free(struct stop_rule *rule)
{
	for (size_t i = 0; i < cell_count(rule->plan); i++) {
		for (size_t k = 0; k < rule->cells[i].count; k++) {
			sample_free(rule->cells[i].samples[k]);
			free(rule->cells[i].samples[k]);
		}
		free(rule->cells[i].samples);
	}
	free(rule->cells);
}

void stop_rule_recall(struct stop_rule *rule, const struct step *step, const struct sample *sample)
{
	struct stop_rule_cell *cell = cell_of(rule, step);
	struct sample *kept;

	if (!(rule->plan->settings.until > 0))
		return;
	kept = xcalloc(1, sizeof(*kept));
	*kept = sample_blank();
	kept->stopped_on_width = true;
	kept->round = sample->round;
	kept->wall_ns = sample->wall_ns;
	kept->timed_out = sample->timed_out && !sample->invalid;
	kept->limit_ns = sample->limit_ns;
	kept->job_cpu = sample->job_cpu;
	for (size_t i = 0; i < sample->job_figures.counter_count; i++)
		*ARRAY_PUSH(kept->job_figures.counters, kept->job_figures.counter_count) =
			sample->job_figures.counters[i];
	kept->error = sample->error ? xstrdup(sample->error) : NULL;
	*ARRAY_PUSH(cell->samples, cell->count) = kept;
}

static void note_outcome(struct stop_rule_cell *cell, const struct sample *sample)
{
	cell->succeeded |= !sample->error;
	if (cell->succeeded)
		return;
	/* A cell that times out needs enough samples for the interval of its lower bound. */
	cell->given_up = cell->last_error && text_is(cell->last_error, sample->error) &&
			 (!sample->timed_out || cell->steps >= FEWEST_FOR_INTERVAL);
	cell->last_error = text_intern(sample->error);
}

void stop_rule_note(struct stop_rule *rule, const struct step *step, const struct sample *sample,
		    int64_t took_ns)
{
	if (!sample) {
		rule->other_spent_ns[step->kind] += took_ns;
		rule->other_steps[step->kind]++;
		return;
	}
	cell_of(rule, step)->spent_ns += took_ns;
	cell_of(rule, step)->steps++;
	note_outcome(cell_of(rule, step), sample);
	stop_rule_recall(rule, step, sample);
}

bool stop_rule_allows_retake(struct stop_rule *rule, const struct step *step)
{
	struct stop_rule_cell *cell = cell_of(rule, step);

	cell->exhausted |= step->earlier_attempts + 1 >= MOST_ATTEMPTS;
	return !cell->exhausted;
}

bool stop_rule_has_time_for_retake(struct stop_rule *rule, const struct schedule *schedule,
				   const struct step *step, int64_t took_ns)
{
	int64_t spent_ns = 0;
	int64_t steps = 0;
	int64_t run_ns;

	for (size_t i = 0; i < cell_count(rule->plan); i++) {
		spent_ns += rule->cells[i].spent_ns;
		steps += (int64_t)rule->cells[i].steps;
	}
	run_ns = (steps ? spent_ns / steps : took_ns) * (int64_t)schedule->samples;
	if (step->earlier_attempts + 1 >= MOST_ATTEMPTS ||
	    now_ns() + took_ns >= rule->deadline_ns ||
	    (rule->retaken + 1) * RUN_PER_RETAKES > schedule->samples ||
	    (rule->retaken_ns + took_ns) * RUN_PER_RETAKES > run_ns)
		return false;
	rule->retaken++;
	rule->retaken_ns += took_ns;
	return true;
}

bool stop_rule_has_given_up(const struct stop_rule *rule, const struct step *step)
{
	return cell_of(rule, step)->given_up;
}

bool stop_rule_skips(const struct stop_rule *rule, const struct schedule *schedule, size_t step)
{
	const struct step *first = &schedule->steps[step];

	if (first->kind == STEP_SAMPLE)
		return stop_rule_has_given_up(rule, first);
	if (first->kind != STEP_MAKE || !first->round)
		return false;
	for (const struct step *next = first + 1; next->kind == STEP_SAMPLE; next++)
		if (!stop_rule_has_given_up(rule, next))
			return false;
	return true;
}

static struct series series_of(const struct stop_rule_cell *cell)
{
	return (struct series){ (const struct sample *const *)cell->samples, cell->count };
}

/* All cells go in together, since they share their variance as they will in the report. */
static void find_needing(const struct stop_rule *rule, bool *needing)
{
	const struct plan *plan = rule->plan;
	AUTO_FREE struct cell_samples *cells = xcalloc(cell_count(plan), sizeof(*cells));
	AUTO_PLAN_RECORD struct plan_record record = plan_record_of(plan);

	for (size_t i = 0; i < cell_count(plan); i++) {
		const size_t cell = i % plan->cell_count;
		const size_t baseline = i - cell + plan_baseline_of(plan, cell);

		cells[i] = (struct cell_samples){ .samples = series_of(&rule->cells[i]),
						  .baseline = series_of(&rule->cells[baseline]),
						  .block = i,
						  .leading = leading_metric(&record.job),
						  .is_baseline = i == baseline };
	}
	cells_needing_rounds(cells, cell_count(plan),
			     until_measure(&plan->settings, plan->load_count > 1),
			     plan->settings.until, needing);
}

/* Whether a cell of the results is this cell of the plan. */
static bool is_planned_as(const struct stop_rule *rule, const struct cell *cell,
			  const struct plan_cell *planned)
{
	const struct sample *sample = cell->samples[0];

	return cell->runs[0]->header.part == (int64_t)rule->part &&
	       sample->job == (int64_t)planned->job && sample->load == (int64_t)planned->load &&
	       sample->target == (int64_t)planned->target &&
	       sample->job_target == (int64_t)planned->job_target;
}

static void find_undecided_of(const struct stop_rule *rule, const struct comparison *comparison,
			      bool *needing)
{
	const struct plan *plan = rule->plan;

	for (const struct match *match = comparison->matches;
	     match < comparison->matches + comparison->count; match++) {
		const size_t kernel = (size_t)match->new_cell->samples[0]->kernel;

		for (size_t i = 0; match_needs_rounds(comparison, match) && i < plan->cell_count;
		     i++)
			if (is_planned_as(rule, match->new_cell, &plan->cells[i]))
				needing[i] = needing[kernel * plan->cell_count + i] = true;
	}
}

/* The results file itself is judged, so the run stops on the very verdict that reports give. */
static void find_undecided(const struct stop_rule *rule, bool *needing)
{
	FILE *in = rule->results_path ? fopen(rule->results_path, "re") : NULL;
	AUTO_RESULTS struct results results = { .drop_timelines = true };

	if (!in)
		return;
	/* The report that follows the run names any error. */
	AUTO_LINE_READER struct line_reader lines = line_reader_of(in, rule->results_path);
	const bool read = jsonl_read(&results, &lines, IGNORED_ERROR) == 0;
	AUTO_SUMMARY struct summary summary = summary_of(&results);
	AUTO_SIDES struct sides sides = sides_of(&summary);

	fclose(in);
	for (size_t i = 1; read && i < sides.count; i++) {
		AUTO_COMPARISON struct comparison comparison =
			comparison_of(sides.items, &sides.items[i], RECORDED_CRITERIA);

		find_undecided_of(rule, &comparison, needing);
	}
}

bool stop_rule_extend(const struct stop_rule *rule, struct schedule *schedule)
{
	const struct plan *plan = rule->plan;
	AUTO_FREE bool *needing = xcalloc(cell_count(plan), sizeof(*needing));
	AUTO_FREE bool *wanted = xcalloc(cell_count(plan), sizeof(*wanted));
	const bool until = plan->settings.until > 0;
	const uint32_t rounds = until ? (uint32_t)min_u64(schedule->rounds + 1, MOST_ROUNDS_UNTIL) :
					comparison_next_look(schedule->rounds);
	bool any = false;

	if (!plan_adds_rounds(plan) || schedule->rounds >= rounds)
		return false;
	(until ? find_needing : find_undecided)(rule, needing);
	for (size_t first = 0; first < cell_count(plan); first += plan->cell_count) {
		for (size_t cell = 0; cell < plan->cell_count; cell++) {
			const size_t baseline = first + plan_baseline_of(plan, cell);

			if (needing[first + cell] && !rule->cells[first + cell].given_up &&
			    !rule->cells[baseline].given_up)
				any = wanted[first + cell] = wanted[baseline] = true;
		}
	}
	while (any && schedule->rounds < rounds)
		schedule_add_round(schedule, plan, wanted);
	return any;
}

static int64_t expected_ns(const struct stop_rule *rule, const struct step *step)
{
	const bool sample = step->kind == STEP_SAMPLE;
	const size_t steps = sample ? cell_of(rule, step)->steps : rule->other_steps[step->kind];

	return steps ? (sample ? cell_of(rule, step)->spent_ns : rule->other_spent_ns[step->kind]) /
			       (int64_t)steps :
		       0;
}

bool stop_rule_has_time(const struct stop_rule *rule, const struct schedule *schedule, size_t step)
{
	const struct step *steps = schedule->steps;
	const bool starts_round = step && steps[step].round != steps[step - 1].round;
	AUTO_FREE int64_t *lanes_ns = xcalloc(rule->plan->settings.parallel, sizeof(*lanes_ns));
	int64_t longest_ns = 0;

	for (size_t i = step;
	     starts_round && i < schedule->count && steps[i].round == steps[step].round; i++) {
		int64_t *lane_ns = &lanes_ns[schedule_usual_lane(rule->plan, &steps[i])];

		*lane_ns += expected_ns(rule, &steps[i]);
		longest_ns = max_i64(longest_ns, *lane_ns);
	}
	return now_ns() + longest_ns < rule->deadline_ns;
}
