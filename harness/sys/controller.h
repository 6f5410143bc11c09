/*
 * Switching a controller of cgroup v2 on for the children of contest's own group, for one sample.
 * Only the root may both hold processes and do that, so contest waits in a group beside them, its
 * refuge. That exists only while a controller is on by contest's doing, and is named for it.
 */
#pragma once

#include "lib/util/error.h"

#define DELEGATION_ADVICE \
	"use --guest, or start contest with \"systemd-run %s--scope -p Delegate=yes\""

/* Touches nothing. */
bool controller_is_available(const char *controller);
/* Its refuge, beside the run's `directory`. */
char *controller_refuge(const char *directory, const char *controller);
bool controller_is_refuge(const char *path);
/* Does nothing if it is on already. */
int controller_switch_on(const char *refuge, struct error *err);
/* Does nothing unless the refuge exists. Its processes move back. */
int controller_switch_off(const char *refuge, struct error *err);
/* For the children of a group of contest's making. */
int controller_pass_down(const char *directory, const char *controller, bool on, struct error *err);
