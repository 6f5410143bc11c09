/* The effort of each job that has a built-in figure. */
#pragma once

#include "lib/workload/effort.h"
#include "lib/workload/workload.h"

struct effort compile_effort(double scale);
struct effort fileops_effort(double scale, double share_of_steps);
struct effort kernel_effort(const struct workspace *space);
struct effort postmark_effort(const struct workspace *space);
struct effort scan_effort(const struct workspace *space);
