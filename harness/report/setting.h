/* Sentences on where a table's samples were taken: the job, the machine and the targets. */
#pragma once

#include "harness/report/names.h"

char *setting_of_job(const struct table *table);
/* Of the machine and kernel that the row belongs to. */
char *setting_of_system(const struct row *row);
char *setting_of_target(const struct table *table, size_t row);
