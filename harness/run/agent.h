/* contest as a guest's first process: takes the plan from the host, then its steps one by one. */
#pragma once

/* Returning from here is a kernel panic, which ends the guest; the cause is on the console. */
int agent_main(char **argv);
