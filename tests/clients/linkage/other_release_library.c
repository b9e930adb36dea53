/* Each function fails, with the length of its name as the status. */
#define FUNCTION(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return sizeof #name - 1;                                                                   \
    }
#include LIST
