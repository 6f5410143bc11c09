/* Making the files and folders that a run leaves for its user. */
#pragma once

#include "lib/util/error.h"

/* Whether output_create() could make a file there. `what` names it in the error. */
int output_check_creatable(const char *path, const char *what, struct error *err);
/* Under sudo, gives a directory that contest made, and what is in it, to the invoking user. */
void output_give_tree(const char *path);
/*
 * Opens a new file for appending; or gives -1 with errno set. It makes the directories on the way,
 * and under sudo all that it makes is the invoking user's.
 */
int output_create(const char *path);

/* A results file's path, with the suffix in place of ".jsonl". */
char *output_path_beside(const char *path, const char *suffix);
/* Names the results file beside which the samples' folders go. The text must outlive the run. */
void output_set_results_path(const char *path);
size_t output_count_sample_folders(const char *suffix);
/* Makes a folder "sample-NUMBER" beside the results file, and returns its path; or NULL. */
char *output_make_sample_folder(const char *suffix, int64_t number, struct error *err);
