/* The CUPTI functions that take its only subscription, or change its process-wide state. */
#pragma once

#define CUPTI_EXCLUSIVE_FUNCTIONS(X)                                                               \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2)                                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterCallbacks_v2)                                                           \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiActivitySetAttribute)                                                                   \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityEnable_v2)                                                                      \
    X(cuptiActivityEnableContext)                                                                  \
    X(cuptiProfilerInitialize)                                                                     \
    X(cuptiFinalize)
