/*
 * Keeps directories out of a command's view, by covering each with an empty one in a mount
 * namespace. Without the right to mount, that lies in a user namespace in which the ids are the
 * same.
 */
#pragma once

#include "lib/util/strv.h"

/* Hides the directories from this process and all that it starts. It must have one thread. */
int view_hide(const struct strv *directories, struct error *err);
/* Fails with the reason if this machine does not allow that. Changes nothing. */
int view_check(struct error *err);
