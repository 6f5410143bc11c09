/* Sentences on where a table's samples were taken: the job, the machine and the targets. */
#pragma once

#include "harness/report/page.h"

char *setting_of_job(const struct table *table);
/* The job's name, with what sets it apart from that on other pages. "" if it is unknown. */
char *setting_name_of_page(const struct pages *pages, const struct page *page);
/* Adds a paragraph for the job, each system, target and other source, and the reference. */
void setting_of_page(const struct page *page, struct strv *paragraphs);
