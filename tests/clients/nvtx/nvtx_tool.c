/* Another NVTX tool, which prints the name of each pushed range. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static int print_range(const char *name)
{
    return printf("tool received %s\n", name);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = nullptr;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &(unsigned){});
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)print_range;
    return 1;
}
