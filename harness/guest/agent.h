/* contest as a guest's first process: takes the plan from the host, then its steps one by one. */
#pragma once

/* The host ends the guest. If the guest has to give up first, the cause is on its console. */
int agent_main(char **argv);
