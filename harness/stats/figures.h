/*
 * A cell's figures that have no interval, worked out from its samples when they are asked for.
 * Each is named for its column. NaN stands for unknown, and in CPU percentages 100 is one CPU.
 */
#pragma once

#include "harness/stats/table.h"

/* The mean of the counter at that offset in a sample, for each second that such counters cover. */
double figure_per_second(const struct cell *cell, size_t offset);

double figure_time_sd_s(const struct cell *cell);
double figure_time_sd_pct(const struct cell *cell);
double figure_time_min_s(const struct cell *cell);
double figure_time_max_s(const struct cell *cell);
double figure_time_median_s(const struct cell *cell);
double figure_cpu_pct(const struct cell *cell);
double figure_loads(const struct cell *cell);
/* Unknown if its two bounds lie far apart. */
double figure_lcpu_pct(const struct cell *cell);
double figure_lcpu_pct_lo(const struct cell *cell);
double figure_lcpu_pct_hi(const struct cell *cell);
double figure_head_start_s(const struct cell *cell);
double figure_used_pct(const struct cell *cell);
double figure_extra_s(const struct cell *cell);
double figure_waiting_s(const struct cell *cell);
double figure_cpu_growth_s(const struct cell *cell);
double figure_neither_cpu_pct(const struct cell *cell);
double figure_device_latency_ms(const struct cell *cell);
double figure_write_amplification(const struct cell *cell);
double figure_alone_loads_per_s(const struct cell *cell);
double figure_kept_pct(const struct cell *cell);
double figure_extents_per_file(const struct cell *cell);
double figure_following_pct(const struct cell *cell);
double figure_free_extent_kib(const struct cell *cell);
/* "jbd2/loop0-8 3.1, kswapd0 0.4": the kernel's busiest threads, with their CPU%; interned. */
const char *figure_top_threads(const struct cell *cell);
