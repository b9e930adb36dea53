/* Pins retained events against eviction until a snapshot has copied them. */
#include "trace/ipc/retention_state.h"

#include "trace/base/clock.h"

struct retention_state *current_retention_state;

int retention_claim_pin(struct retention_state *retention, uint64_t failure_kind)
{
    for (int i = 0; i < MAX_FAILURE_SNAPSHOTS; i++) {
        uint64_t claimed_kind = retention->failure_kinds[i];
        if (!claimed_kind && atomic_compare_exchange_strong(&retention->failure_kinds[i],
                                                            &claimed_kind, failure_kind))
            return i;
        if (claimed_kind == failure_kind)
            break;
    }
    return -1;
}

struct retention_pin retention_pin_current_data(struct retention_state *retention, int index)
{
    /*
     * The consumer stores evicted_until_ns and then loads the pins. With the opposite order here,
     * either it sees this pin, or start_ns already reflects its eviction.
     */
    uint64_t now_ns = clock_get_ns();
    retention->pinned_until_ns[index] = now_ns;
    return (struct retention_pin){index, retention->evicted_until_ns, now_ns};
}
