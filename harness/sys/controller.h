/*
 * Switching a controller of cgroup v2 on for the children of contest's own group, for one sample.
 * Only the root may both hold processes and do that, so contest waits in a group beside them, the
 * harness group. It exists only while a controller is on by contest's doing, and is named for that.
 */
#pragma once

#include "lib/util/error.h"

#define DELEGATION_ADVICE \
	"use --guest, or start contest with \"systemd-run %s--scope -p Delegate=yes\""

/* Touches nothing. */
bool controller_is_available(const char *controller);
/* The path of the controller's harness group, beside the run's `directory`. */
char *controller_harness_group(const char *directory, const char *controller);
bool controller_is_harness_group(const char *path);
/* Does nothing if the controller is on already. */
int controller_switch_on(const char *harness_group, struct error *err);
/* Does nothing unless the harness group exists. That group's processes move back. */
int controller_switch_off(const char *harness_group, struct error *err);
/* For the children of a group of contest's making. */
int controller_pass_down(const char *directory, const char *controller, bool on, struct error *err);
