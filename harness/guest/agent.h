/*
 * contest as a guest's first process. Its child takes the plan from the host, and then its steps.
 * It itself tells the host that the guest lives, counts the guest's stalls, and notices work that
 * is stuck in the kernel, for which not every kernel has a detector of its own.
 */
#pragma once

/* The host ends the guest. If the guest has to give up first, the cause is on its console. */
int agent_main(char **argv);
