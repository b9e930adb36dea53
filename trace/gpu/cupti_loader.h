/* Loads CUPTI at run time, preferring an instance that the program has already loaded. */
#pragma once

#include <cupti.h>

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)                                                                            \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetGraphNodeId)                                                                         \
    X(cuptiGetTimestamp)                                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)

struct cupti_functions {
#define MEMBER(name) typeof(name) *(name);
    CUPTI_FUNCTIONS(MEMBER)
#undef MEMBER
};

extern struct cupti_functions cupti;

/* Fills in `cupti`. Returns false if the library or one of its functions is missing. */
bool cupti_load(void);
/*
 * Whether the process was started by a tool such as nsys or ncu, which may subscribe at any time.
 */
bool cupti_has_external_tool(void);
