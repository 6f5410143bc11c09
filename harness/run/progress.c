#include "harness/run/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "harness/proc/signals.h"
#include "harness/proc/task.h"
#include "harness/record/names.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define LONGEST_SILENCE_NS (10 * NS_PER_S)

bool progress_is_on_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && !(term && text_is(term, "dumb"));
}

struct progress progress_new(const struct plan *plan, const struct schedule *schedule, bool quiet)
{
	AUTO_FREE struct conditions *targets = xcalloc(plan->target_count, sizeof(*targets));
	struct progress progress = {
		.plan = plan,
		.schedule = schedule,
		.quiet = quiet,
		.terminal = progress_is_on_terminal(),
	};

	for (size_t i = 0; i < plan->target_count; i++)
		targets[i].target = &plan->targets[i];
	conditions_name_targets(targets, plan->target_count, &progress.target_names);
	if (plan->target_count == 1 && *plan->targets->type)
		text_replace(progress.target_names.items, xstrdup(plan->targets->type));
	for (size_t i = 0; i < plan->target_count; i++)
		if (*plan->targets[i].varied)
			text_replace(&progress.target_names.items[i],
				     xprintf("%s %s", progress.target_names.items[i],
					     plan->targets[i].varied));
	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];

		strv_addf(&progress.guest_names, "%s %s%s",
			  intern_printable(guest->label ?: guest->release), guest->engine->name,
			  guest->copy > 1 ? intern_printf("#%u", guest->copy) : "");
	}
	return progress;
}

void progress_free(struct progress *progress)
{
	if (progress->line_drawn)
		progress_clear(progress);
	strv_free(&progress->target_names);
	strv_free(&progress->guest_names);
}

char *progress_step_name(const struct progress *progress, const struct step *step)
{
	const struct plan *plan = progress->plan;
	const struct plan_cell *cell = &plan->cells[step->cell];
	const bool fresh = plan->targets[step->target].kind != TARGET_DIRECTORY;
	const char *target = intern_printable(progress->target_names.items[step->target]);
	AUTO_FREE char *varied = plan_cell_varied(plan, cell);

	if (plan->experiment)
		target = intern_printf("%s [%s]", target, intern_printable(plan->experiment));
	if (plan->guest_count > 1)
		target = intern_printf("%s in %s", target,
				       progress->guest_names.items[step->kernel]);
	if (step->kind == STEP_MAKE)
		return xprintf("%s %s", fresh ? "making and filling" : "preparing", target);
	if (step->kind == STEP_DROP)
		return xprintf("removing %s", target);
	if (plan->variant_count > 1)
		target = intern_printf("settings %zu/%zu, %s", plan->variant + 1,
				       plan->variant_count, target);
	return xprintf("round %u%s, %s, %s%s%s", step->round,
		       plan_adds_rounds(plan) ? "" : intern_printf("/%u", plan->settings.rounds),
		       target, plan->loads[cell->load].work->name, *varied ? ", " : "",
		       intern_printable(varied));
}

void progress_clear(struct progress *progress)
{
	signals_await_stderr();
	if (progress->line_drawn)
		fputs("\r\033[K", stderr);
	progress->line_drawn = false;
}

void progress_say(struct progress *progress, const char *text)
{
	struct winsize size = { 0 };

	if (progress->quiet)
		return;
	signals_await_stderr();
	progress->said_ns = now_ns();
	if (!progress->terminal) {
		fprintf(stderr, "%s\n", text);
		return;
	}
	/* A line that wraps could not be taken away again. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, "\r\033[K%.*s", size.ws_col > 1 ? size.ws_col - 1 : 79, text);
	progress->line_drawn = true;
}

void progress_update(struct progress *progress, const char *text)
{
	if (progress->terminal || now_ns() - progress->said_ns >= LONGEST_SILENCE_NS)
		progress_say(progress, text);
}

static const char *time_left(const struct progress *progress)
{
	const int64_t ns = durations_left_ns(progress->durations);
	const int64_t allowed_ns = task_end_of_run_ns() - now_ns();

	if (ns == UNKNOWN || allowed_ns < NS_PER_S || progress->done == progress->schedule->samples)
		return "";
	if (ns > allowed_ns)
		return intern_printf("; at most %s left", duration_about(allowed_ns).text);
	return intern_printf("; %s %s left",
			     plan_adds_rounds(progress->plan) ? "at least" : "about",
			     duration_about(ns).text);
}

/* The step's name, after the count of the samples so far. */
static char *line_of(const struct progress *progress, const struct step *step, const char *ending)
{
	static const char full[] = "####################";
	const size_t done = progress->done;
	const size_t all = progress->schedule->samples;
	const char *bar = progress->bar ? intern_printf("[%-*.*s] ", (int)strlen(full),
							(int)(strlen(full) * done / all), full) :
					  "";
	AUTO_FREE char *name = progress_step_name(progress, step);

	return xprintf("%s[%zu/%zu] %s%s", bar, done, all, name, ending);
}

void progress_begin(struct progress *progress, const struct step *step)
{
	AUTO_FREE char *line = line_of(progress, step, time_left(progress));

	if (progress->terminal || step->kind == STEP_MAKE)
		progress_say(progress, line);
	progress->step = *step;
}

void progress_detail(struct progress *progress, const struct step *step, const char *text)
{
	AUTO_FREE char *ending = xprintf(": %s", text);
	AUTO_FREE char *line = line_of(progress, step, ending);

	progress_update(progress, line);
}

void progress_end(struct progress *progress, const struct step *step, const struct sample *sample,
		  int64_t took_ns)
{
	AUTO_FREE char *name = progress_step_name(progress, step);

	if (!sample || !sample->retaken) {
		durations_note(progress->durations, step,
			       sample && sample->error ? UNKNOWN : took_ns);
		progress->done += step->kind == STEP_SAMPLE;
	}
	if (sample && sample->kernel_log)
		progress_warn(progress, "%s: the kernel logged: %.*s", name,
			      (int)strcspn(sample->kernel_log, "\n"), sample->kernel_log);
	if (sample && sample->disturbed) {
		AUTO_FREE char *line = xprintf("%s: taken again, since %s", name, sample->error);

		progress_say(progress, line);
	} else if (sample && sample->error) {
		progress_warn(progress, "%s: the sample failed%s: %s%s%s", name,
			      sample->retaken ? ", and is taken again" : "", sample->error,
			      sample->log ? "\n" : "", sample->log ? sample->log : "");
	} else if (sample && !progress->terminal) {
		AUTO_FREE char *ending =
			xprintf(": %.2f s%s", (double)sample->wall_ns / 1e9, time_left(progress));
		AUTO_FREE char *line = line_of(progress, step, ending);

		progress_say(progress, line);
	}
}

void progress_skip(struct progress *progress, const struct step *step)
{
	durations_note(progress->durations, step, UNKNOWN);
	progress->done += step->kind == STEP_SAMPLE;
}
