/* One sample from start to end: reset, settle, go cold, measure, tidy up. */
#pragma once

#include "harness/run/station.h"

/* As station_step(). */
int sampler_take(struct station *station, const struct plan_cell *cell, struct sample *sample,
		 struct error *err);
