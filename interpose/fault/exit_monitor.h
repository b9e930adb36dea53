/* Records in the sweep profile how this process ends, which its launcher may not pass on. */
#pragma once

void exit_monitor_start(void);
/* Call at the fault, so that until then the signal dispositions are the program's own. */
void exit_monitor_install_signal_handlers(void);
