/*
 * The earlier values of files in /proc/sys/vm and in disks' queue folders, and putting them back.
 * With a record, each is also in a file before it is changed, so that another process can do that.
 */
#pragma once

#include "lib/util/strv.h"

#define VM_DIRECTORY "/proc/sys/vm"

struct undo {
	struct strv lines;
	char *record; /* from undo_new_record(), or NULL */
};

/* A setting's value; of a list such as "none [bfq]", the choice. NULL if it is unreadable. */
char *undo_current_value(const char *path);

/* A path for a record, which says whose it is. Touches nothing. */
char *undo_new_record(void);
/* Notes the file's present value, unless it cannot be read. */
int undo_save(struct undo *undo, const char *path, struct error *err);
/* Puts the values back and frees `undo`. The record stays if a value could not be put back. */
int undo_restore(struct undo *undo, struct error *err);

/* Adds the records of this user's dead runs. */
void undo_find_abandoned(struct strv *records);
/* Puts back the values in a record. A record that is gone is no error. */
int undo_replay(const char *record, struct error *err);
