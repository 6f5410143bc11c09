/*
 * The monitors of one sample. Those that act while the clock runs have processes of their own, so
 * the harness still does nothing but wait.
 */
#pragma once

#include "harness/sample/monitor.h"

struct monitors;

/* These come in this order, but a failed sample goes straight on to monitors_close(). */
struct monitors *monitors_new(const struct monitored *of);
/* Before the load starts. */
int monitors_spawn(struct monitors *monitors, struct error *err);
/* After its head start. */
int monitors_start(struct monitors *monitors, struct error *err);
/* Just before the clock starts, and just after it stops. */
void monitors_release(struct monitors *monitors);
int monitors_stop(struct monitors *monitors, struct sample *sample, struct error *err);
/* Fails if one is stuck in the kernel. */
int monitors_close(struct monitors *monitors, struct error *err);
