#include "harness/run/forecast.h"

#include <stdio.h>

#include "harness/engine/build.h"
#include "harness/proc/signals.h"
#include "harness/run/duration.h"
#include "harness/run/progress.h"
#include "harness/run/tree_cache.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define SHORTEST_FORECAST_S 30
#define UNPACK_AND_CONFIGURE_S 30.0

/* One build finds the files that the job reads, and another tries them. */
static double guess_reduction_s(const struct plan *plan, const struct setup *job)
{
	const struct effort effort = setup_effort(plan, job);

	return UNPACK_AND_CONFIGURE_S +
	       2 * effort.cpu_s / (effort.parallel ? topology_usable_cpus() : 1);
}

/* Counts the schedule's steps in the forecast, and returns the seconds of those that are known. */
static double forecast_steps(struct forecast *forecast, const struct plan *plan,
			     const struct schedule *schedule)
{
	struct durations durations = durations_new(plan, schedule);
	const bool hooks = *plan->targets[0].before || *plan->targets[0].after;
	double seconds = 0;

	for (size_t i = 0; i < schedule->count; i++) {
		const struct step *step = &schedule->steps[i];
		const double step_s = durations_expected_s(&durations, step);
		const bool guessed = durations_is_guessed(&durations, step);

		forecast->samples += step->kind == STEP_SAMPLE;
		forecast->unknown_samples += isnan(step_s) != 0;
		forecast->open_ended |= isnan(step_s) || (hooks && guessed);
		forecast->guessed |= guessed;
		seconds += isnan(step_s) ? 0 : step_s;
	}
	durations_free(&durations);
	return seconds / plan->settings.parallel;
}

/* `cached` names the trees and kernels that the plans before this one will have cached. */
static double forecast_plan(struct forecast *forecast, const struct plan *plan,
			    const struct run *earlier, struct strv *cached)
{
	AUTO_SCHEDULE struct schedule schedule = schedule_of(plan);
	struct stop_rule rule = stop_rule_new(plan, NO_DEADLINE);
	double seconds = 0;

	if (earlier)
		resume_skip_done(earlier, &schedule, &rule);
	stop_rule_free(&rule);
	if (!schedule.count)
		return 0;
	for (const struct setup *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
		struct error ignored;
		const char *entry =
			setup_reduction(job) ? tree_cache_entry(plan, job, &ignored) : NULL;

		if (!entry || file_exists("%s", entry) || strv_has(cached, entry))
			continue;
		seconds += guess_reduction_s(plan, job);
		strv_add(cached, entry);
		forecast->guessed = true;
	}
	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];

		if (!strv_has(cached, guest->image))
			forecast->build_s += kernel_build_guess_s(guest, i ? guest - 1 : NULL);
		strv_add(cached, guest->image);
	}
	forecast->open_ended |= plan_adds_rounds(plan);
	return seconds + forecast_steps(forecast, plan, &schedule);
}

struct forecast forecast_of(const struct plans *plans, const struct resumption *resumption)
{
	struct forecast forecast = { 0 };
	AUTO_STRV struct strv cached = { 0 };
	double allowed_s = 0;

	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		const double seconds =
			plan->cell_count ? forecast_plan(&forecast, plan,
							 resume_run_of(resumption, i), &cached) :
					   0;

		/* The variants of an experiment share its --max-time. */
		if (!plan->variant) {
			allowed_s = plan->settings.max_time_ns == UNKNOWN ?
					    (double)INFINITY :
					    (double)plan->settings.max_time_ns / 1e9;
			forecast.limit_s += allowed_s;
		}
		forecast.cut_short |= seconds > allowed_s;
		forecast.seconds += fmin(seconds, allowed_s);
		allowed_s = fmax(allowed_s - seconds, 0);
	}
	forecast.seconds += forecast.build_s;
	return forecast;
}

char *forecast_text(const struct forecast *forecast)
{
	char *text;

	if (!forecast->samples)
		return xstrdup("none, since no sample is left to take");
	if (forecast->unknown_samples == forecast->samples)
		text = xstrdup(
			"unknown, since this job gives nothing to guess by and has not run here");
	else
		text = xprintf("%s %s, going by %s", forecast->open_ended ? "at least" : "about",
			       duration_about(duration_whole_ns(forecast->seconds)).text,
			       forecast->guessed ? "a rough guess" :
						   "earlier runs on this machine");
	if (forecast->unknown_samples && forecast->unknown_samples < forecast->samples)
		text_replace(&text, xprintf("%s; that of %zu of the %zu samples is unknown", text,
					    forecast->unknown_samples, forecast->samples));
	if (forecast->open_ended && isfinite(forecast->limit_s))
		text_replace(&text,
			     xprintf("%s; --max-time allows %s", text,
				     duration_about(duration_whole_ns(forecast->limit_s)).text));
	else if (forecast->cut_short)
		text_replace(&text, xprintf("%s; --max-time will cut it short", text));
	if (forecast->build_s > 0)
		text_replace(&text,
			     xprintf("%s; building the kernel takes about %s", text,
				     duration_about(duration_whole_ns(forecast->build_s)).text));
	return text;
}

/* On a terminal, a short run leaves nothing on the screen but its report. */
void forecast_announce(const struct plans *plans, const struct resumption *resumption)
{
	const struct forecast forecast = forecast_of(plans, resumption);
	AUTO_FREE char *text = forecast_text(&forecast);

	signals_await_stderr();
	if (forecast.samples &&
	    (!progress_is_on_terminal() || forecast.seconds >= SHORTEST_FORECAST_S))
		fprintf(stderr, "Time: %s.\n", text);
}
